import { keepProof, PROOF_HEADER, proof, withProof } from './proof.ts';

export class ApiError extends Error {
  constructor(
    /** 0 if the server could not be reached. */
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }

  /** The same request may well succeed in a moment. */
  get isPassing(): boolean {
    return this.status === 0 || this.status >= 502;
  }
}

/** For an image, a download or a link. */
export function apiUrl(path: string): string {
  return withProof(`/api/v1/${path}`);
}

/** Adds a query string, leaving out what is empty. */
export function withQuery(
  path: string,
  query: Record<string, string | number | boolean | null | undefined>,
): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === null || value === '' ? [] : [[name, String(value)]],
  );
  return pairs.length === 0 ? path : `${path}${path.includes('?') ? '&' : '?'}${new URLSearchParams(pairs)}`;
}

let isSigningOut = false;

/** Requests that are refused meanwhile must not leave the page before it has forgotten the person. */
export async function endSession(): Promise<void> {
  isSigningOut = true;
  try {
    await call('DELETE', 'session');
  } catch (error) {
    isSigningOut = error instanceof ApiError && error.status === 401;
    if (!isSigningOut) throw error;
  }
}

/** A `Blob` is sent as it is, and any other body as JSON. */
async function call<Answer>(
  method: string,
  path: string,
  body?: unknown,
  init?: RequestInit,
): Promise<Answer> {
  const isJson = body !== undefined && !(body instanceof Blob);
  const request = {
    ...init,
    method,
    headers: {
      [PROOF_HEADER]: proof(),
      ...(isJson && { 'content-type': 'application/json' }),
      ...init?.headers,
    },
    body: body instanceof Blob ? body : JSON.stringify(body),
  };

  let response: Response;
  let text: string;
  try {
    response = await fetch(`/api/v1/${path}`, request);
    text = await response.text();
  } catch (error) {
    if (init?.signal?.aborted) throw error;
    throw new ApiError(0, 'unreachable', 'The server cannot be reached. Check that it is running.');
  }

  const issued = response.headers.get(PROOF_HEADER);
  if (issued) keepProof(issued);
  if (response.ok) return JSON.parse(text || 'null');
  const { pathname, search } = location;
  if (response.status === 401 && pathname !== '/sign-in' && !isSigningOut) {
    location.assign(withQuery('/sign-in', { onward: pathname === '/' ? '' : pathname + search }));
  }
  throw errorOf(response, text);
}

/** A proxy in front of the server answers in a shape of its own. */
function errorOf({ status, headers }: Response, text: string): ApiError {
  const error = headers.get('content-type')?.includes('json') ? JSON.parse(text).error : undefined;
  return new ApiError(
    status,
    error?.code ?? 'http_error',
    error?.message ?? `The server answered ${status}.`,
  );
}

export async function readBytes(path: string): Promise<ArrayBuffer> {
  const response = await fetch(`/api/v1/${path}`, { headers: { [PROOF_HEADER]: proof() } });
  if (!response.ok) throw errorOf(response, await response.text());
  return response.arrayBuffer();
}

/** Posts JSON, and gives the text of the answer as it comes. */
export async function openStream(
  path: string,
  body: unknown,
  signal: AbortSignal,
): Promise<ReadableStream<string>> {
  const headers = { [PROOF_HEADER]: proof(), 'content-type': 'application/json' };
  const response = await fetch(`/api/v1/${path}`, {
    method: 'POST',
    headers,
    body: JSON.stringify(body),
    signal,
  });
  if (!response.ok || !response.body) throw errorOf(response, await response.text());
  return response.body.pipeThrough(new TextDecoderStream());
}

/** Paths are under `/api/v1/`. */
export const api = {
  get: <Answer>(path: string, init?: RequestInit): Promise<Answer> => call('GET', path, undefined, init),
  post: <Answer>(path: string, body: unknown = {}, init?: RequestInit): Promise<Answer> =>
    call('POST', path, body, init),
  put: <Answer>(path: string, body: unknown): Promise<Answer> => call('PUT', path, body),
  patch: <Answer>(path: string, body: unknown): Promise<Answer> => call('PATCH', path, body),
  delete: (path: string, init?: RequestInit): Promise<void> => call('DELETE', path, undefined, init),
};
