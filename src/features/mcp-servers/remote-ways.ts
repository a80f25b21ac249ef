import {
  type AuthProvider,
  isJSONRPCRequest,
  ProtocolErrorCode,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import type { Core } from '../../core/core.ts';
import type { Remote } from './remote.ts';
import type { Way } from './source.ts';

/** Streamable HTTP as most servers speak it, then its newest revision, then the older SSE. */
export function waysTo(
  { outbound }: Core,
  { url, headers }: Remote,
  authProvider: AuthProvider | undefined,
): Way[] {
  const options = { fetch: outbound.fetch, requestInit: { headers }, authProvider };
  const open = (): HttpTransport => new HttpTransport(new URL(url), options);

  return [{ open }, { open, isModern: true }, { open: () => new SseTransport(new URL(url), options) }];
}

/** Fails a request whose stream ends with no answer, for which the library would wait until its time limit. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport['send']>): Promise<void> {
    if (Array.isArray(message) || !isJSONRPCRequest(message)) return super.send(message, options);

    const error = {
      code: ProtocolErrorCode.InternalError,
      message: 'The connection broke before the answer came. The server may or may not have done the work.',
    };
    // After an answer, this second one is ignored.
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: '2.0', id: message.id, error });
    return super.send(message, { onRequestStreamEnd, ...options });
  }
}

/** The older transport, whose session ends with its stream. The library would go on in a new one, ungreeted. */
class SseTransport extends SSEClientTransport {
  override async start(): Promise<void> {
    await super.start();
    this.onerror = (error) => {
      if (error instanceof SseError) void this.close();
    };
  }
}
