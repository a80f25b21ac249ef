import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { codeOf, messageOf } from '../../base/errors.ts';
import type { Endpoint } from './endpoint.ts';
import { ApiError, parseJson } from './model.ts';

const MAX_ERROR_CHARS = 2 ** 16;

/**
 * A POST if there is a body. Resolves once a successful answer begins. This is the hot path, where `fetch`
 * costs more than all the rest of a turn; Node's own agents keep the connections alive.
 */
export async function send(
  endpoint: Endpoint,
  path: string,
  body: Buffer | undefined,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const url = new URL(endpoint.base);
  url.pathname = url.pathname.replace(/(\/chat\/completions)?\/*$/, path);

  const response = await open(url, endpoint.key, body, signal);
  const { statusCode: status = 0, headers } = response;
  if (status >= 200 && status < 300) return response.setEncoding('utf8');

  const text = await readText(response.setEncoding('utf8'), MAX_ERROR_CHARS).catch(() => '');
  throw new ApiError(text, { status, headers, body: parseJson(text) });
}

/** Stops reading once past the limit. */
export async function readText(response: IncomingMessage, maxChars: number): Promise<string> {
  let text = '';
  for await (const piece of response) {
    text += piece;
    if (text.length > maxChars) break;
  }
  return text;
}

function open(
  url: URL,
  key: string | undefined,
  body: Buffer | undefined,
  signal: AbortSignal,
  mayResend = true,
): Promise<IncomingMessage> {
  const headers = {
    'user-agent': 'retinue',
    ...(key && { authorization: `Bearer ${key}` }),
    ...(body && { 'content-type': 'application/json', 'content-length': body.length }),
  };

  return new Promise((resolve, reject) => {
    const start = url.protocol === 'https:' ? httpsRequest : httpRequest;
    const request = start(url, { method: body ? 'POST' : 'GET', headers, signal }, (response) => {
      mayResend = false;
      resolve(response);
    });

    request.end(body).on('error', (error) => {
      // The server closed an idle connection just as it was taken up again.
      const wasStale = request.reusedSocket && ['ECONNRESET', 'EPIPE'].includes(codeOf(error) ?? '');
      if (wasStale && mayResend) resolve(open(url, key, body, signal, false));
      else reject(new ApiError(`could not be reached (${messageOf(error)})`));
    });
  });
}
