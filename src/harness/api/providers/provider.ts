import type { LanguageModelV3, LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { Fault, messageOf } from '../../../base/errors.ts';
import { exchange, rootOf } from '../http.ts';
import { ApiError, type AskModel, type ModelCall } from '../model.ts';
import { shaped } from '../schema.ts';
import { type Dialect, promptOf } from './prompt.ts';
import { apiErrorOf, type Counting, readStream } from './stream.ts';

/** Far more than any model writes at once. The packages set no limit of their own. */
const MAX_ANSWER_BYTES = 2 ** 27;

/** All is spelled out, or a package would look in this process's variables. */
interface Connection {
  baseURL: string;
  apiKey: string;
  fetch: typeof fetch;
}

/** What differs between the providers' packages. */
interface Provider extends Dialect, Counting {
  model(connection: Connection, call: ModelCall): LanguageModelV3;
  options(call: ModelCall): Partial<LanguageModelV3CallOptions>;
}

/** Calls a package at its own `doStream`. The tool loop of `ai` would halve the throughput, so ours stays. */
export function askThrough(provider: Provider): AskModel {
  return async (call, { emit, signal }) => {
    const root = rootOf(call.endpoint);
    const connection = {
      baseURL: (root.origin + root.pathname).replace(/\/$/, ''),
      apiKey: call.endpoint.key ?? '',
      fetch: fetchOf(call, signal),
    };
    const tools = call.tools.map(({ name, description, inputSchema }) => ({
      type: 'function' as const,
      name,
      description,
      inputSchema: shaped(inputSchema),
      // OpenAI would otherwise make every optional argument a required one.
      ...(call.endpoint.protocol === 'responses' && { strict: false }),
    }));

    try {
      const { stream } = await provider.model(connection, call).doStream({
        prompt: promptOf(call, provider),
        tools: tools.length > 0 ? tools : undefined,
        temperature: call.temperature ?? undefined,
        abortSignal: signal,
        ...provider.options(call),
      });
      return await readStream(stream, call, provider, emit);
    } catch (error) {
      throw error instanceof Fault ? error : apiErrorOf(error);
    }
  };
}

/** Our own client in the shape of `fetch`, so that proxies, redirects and errors are the same for every provider. */
function fetchOf({ outbound, endpoint }: ModelCall, signal: AbortSignal): typeof fetch {
  return async (address, init) => {
    const url = new URL(String(address));
    url.username = endpoint.base.username;
    url.password = endpoint.base.password;
    for (const [name, value] of endpoint.base.searchParams) url.searchParams.set(name, value);

    // A package writes the header of a key even where there is none.
    const given = [...new Headers(init?.headers)].filter(([, value]) => !/^(Bearer)?$/.test(value));
    const request = { url, headers: Object.fromEntries(given), body: String(init?.body), signal };
    const { status, body } = await exchange(outbound, request);

    const pieces: AsyncIterator<Uint8Array> = body[Symbol.asyncIterator]();
    let bytes = 0;
    const stream = new ReadableStream<Uint8Array>({
      async pull(controller) {
        const piece = await pieces.next().catch((error) => {
          throw new ApiError(`broke off before the end of its answer (${messageOf(error)})`);
        });
        if (piece.done) return controller.close();

        bytes += piece.value.length;
        if (bytes <= MAX_ANSWER_BYTES) return controller.enqueue(piece.value);
        body.destroy();
        throw new ApiError('sent an answer that never ends');
      },
      cancel: () => void body.destroy(),
    });
    return new Response(stream, { status });
  };
}
