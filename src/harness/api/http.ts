import { request as httpRequest, type IncomingHttpHeaders } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { PassThrough, pipeline, type Readable } from 'node:stream';
import { basicAuth } from '../../base/basic-auth.ts';
import { codeOf, messageOf } from '../../base/errors.ts';
import type { Outbound } from '../../base/outbound.ts';
import type { Endpoint } from './endpoint.ts';
import { ApiError, parseJson } from './model.ts';

const MAX_ERROR_CHARS = 2 ** 16;
const MAX_JSON_CHARS = 2 ** 24;

/** An endpoint with the way to it. */
export interface Link {
  endpoint: Endpoint;
  outbound: Outbound;
}

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

interface Request {
  url: URL;
  headers: Record<string, string>;
  /** Makes it a POST. */
  body: string | undefined;
  signal: AbortSignal;
}

/** The endpoint's address with no slash at its end, though the user may have written a whole route. */
export function rootOf({ base }: Endpoint): URL {
  const url = new URL(base);
  url.pathname = url.pathname.replace(/(\/chat\/completions|\/responses)?\/*$/, '');
  return url;
}

/** To a path under the endpoint's address. The answer's body gives text. */
export async function send(
  { endpoint, outbound }: Link,
  path: string,
  json: object | undefined,
  signal: AbortSignal,
): Promise<Answer> {
  const url = rootOf(endpoint);
  url.pathname = url.pathname.replace(/\/?$/, path);

  const headers = {
    ...(endpoint.key && { authorization: `Bearer ${endpoint.key}` }),
    ...(json && { 'content-type': 'application/json' }),
  };
  const answer = await exchange(outbound, { url, headers, body: json && JSON.stringify(json), signal });
  answer.body.setEncoding('utf8');
  return answer;
}

export async function readJson({ body }: Answer): Promise<unknown> {
  return parseJson(await readText(body, MAX_JSON_CHARS));
}

/** Resolves once a successful answer begins. A redirect is an error too, so that no key is led elsewhere. */
export async function exchange(outbound: Outbound, request: Request): Promise<Answer> {
  const answer = await open(outbound, request);
  const { status, headers, body } = answer;
  if (status >= 200 && status < 300) return answer;

  const text = await readText(body.setEncoding('utf8'), MAX_ERROR_CHARS).catch(() => '');
  throw new ApiError(text, { status, headers, body: parseJson(text) });
}

/** Stops reading once past the limit. */
export async function readText(body: Readable, maxChars: number): Promise<string> {
  let text = '';
  for await (const piece of body) {
    text += piece;
    if (text.length > maxChars) break;
  }
  return text;
}

async function open(outbound: Outbound, request: Request): Promise<Answer> {
  const { url, body, signal } = request;
  const login = url.username && Buffer.from(decodeURIComponent(`${url.username}:${url.password}`));
  const headers = {
    ...(login && { authorization: basicAuth(login) }),
    ...request.headers,
    'user-agent': 'retinue',
  };

  const dispatcher = await outbound.dispatcherFor(url);
  if (!dispatcher) return openDirectly({ ...request, headers });

  try {
    const answer = await dispatcher.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: body ? 'POST' : 'GET',
      headers,
      body,
      signal,
      // The runner has the time limits, and a model may think for longer than the library would wait.
      headersTimeout: 0,
      bodyTimeout: 0,
    });
    // The library's own stream ignores `setEncoding`. Whoever reads this one learns of a break from its early close.
    const stream = pipeline(answer.body, new PassThrough(), () => {});
    return { status: answer.statusCode, headers: answer.headers, body: stream };
  } catch (error) {
    throw unreachable(error);
  }
}

/** This is the hot path, where `fetch` costs more than all the rest of a turn. Node keeps the connections alive. */
function openDirectly(request: Request, mayResend = true): Promise<Answer> {
  const { url, headers, body, signal } = request;

  return new Promise((resolve, reject) => {
    const start = url.protocol === 'https:' ? httpsRequest : httpRequest;
    const sent = start(url, { method: body ? 'POST' : 'GET', headers, signal }, (response) => {
      mayResend = false;
      resolve({ status: response.statusCode ?? 0, headers: response.headers, body: response });
    });

    sent.end(body && Buffer.from(body)).on('error', (error) => {
      // The server closed an idle connection just as it was taken up again.
      const wasStale = sent.reusedSocket && ['ECONNRESET', 'EPIPE'].includes(codeOf(error) ?? '');
      if (wasStale && mayResend) resolve(openDirectly(request, false));
      else reject(unreachable(error));
    });
  });
}

function unreachable(error: unknown): ApiError {
  // Where a name has several addresses, the error has a code and no message.
  return new ApiError(`could not be reached (${messageOf(error) || codeOf(error)})`);
}
