import { lookup } from 'node:dns/promises';
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { bareHost, isPublicAddress } from '../base/address.ts';
import { Fault, messageOf } from '../base/errors.ts';
import type { Outbound } from '../base/outbound.ts';
import { get } from '../process/network/get.ts';
import type { OpenRoute } from '../process/network/onward.ts';

const MAX_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const HEADERS = { 'user-agent': 'retinue', accept: '*/*', 'accept-encoding': 'gzip' };

export interface DownloadOptions {
  outbound: Outbound;
  maxBytes: number;
  /** For all of it: redirects, headers and body. */
  timeoutMs: number;
  /** The URL of the fetched book that names this one. It counts as the first hop. */
  namedBy?: string;
  signal?: AbortSignal;
  isPublic?: (address: string) => boolean;
  /** For a caller that has rules of its own about where each hop may go. */
  routeOf?: Router;
}

type Router = (url: URL, signal: AbortSignal) => Promise<OpenRoute>;

export interface Download {
  bytes: Buffer;
  contentType: string;
  /** After the redirects. */
  url: URL;
}

/** A GET with limits. The admin may name a private address, but nothing public can lead to one. */
export async function download(url: string, options: DownloadOptions): Promise<Download> {
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  const timer = setTimeout(stop, options.timeoutMs);
  options.signal?.addEventListener('abort', stop);

  try {
    options.signal?.throwIfAborted();
    return await follow(new URL(url), { isPublic: isPublicAddress, ...options, signal: stopping.signal });
  } catch (error) {
    options.signal?.throwIfAborted();
    if (error instanceof Fault) throw error;

    throw stopping.signal.aborted
      ? failure(
          `It took longer than the limit of ${options.timeoutMs / 1000} s. Try again later, or save it as a file.`,
        )
      : failure(`It cannot be reached (${messageOf(error)}). Check the address.`);
  } finally {
    clearTimeout(timer);
    options.signal?.removeEventListener('abort', stop);
    stop();
  }
}

type Rules = DownloadOptions & Required<Pick<DownloadOptions, 'isPublic' | 'signal'>>;

async function follow(first: URL, rules: Rules): Promise<Download> {
  const { outbound, signal, routeOf = await neverInward(rules) } = rules;
  let url = first;

  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    if (!/^https?:$/.test(url.protocol)) {
      throw failure(`It leads to a ${url.protocol} address, which is not followed.`);
    }

    const response = await get(url, {
      route: await routeOf(url, signal),
      outbound,
      headers: HEADERS,
      signal,
    });
    const { statusCode = 0, statusMessage, headers } = response;

    if (statusCode >= 200 && statusCode < 300) {
      return {
        bytes: await readBody(response, rules.maxBytes),
        contentType: headers['content-type'] ?? '',
        url,
      };
    }

    response.destroy();
    if (!REDIRECTS.has(statusCode) || !headers.location) {
      throw failure(`The server answered ${statusCode} ${statusMessage}. Check the address.`);
    }
    url = new URL(headers.location, url);
  }
  throw failure(`It redirects more than the limit of ${MAX_REDIRECTS} times. Name the final address.`);
}

/** Once a hop may have been public, every later one must be. */
async function neverInward(rules: Rules): Promise<Router> {
  const { outbound, namedBy, isPublic } = rules;
  let mustBePublic = namedBy !== undefined && (await mayBePublic(new URL(namedBy), rules));

  return async (url) => {
    const proxy = outbound.proxyFor(url);
    // Behind a proxy, it is often only the proxy that can look up the outside.
    const addresses = await lookup(hostOf(url), { all: true }).catch((error) =>
      proxy ? [] : Promise.reject(error),
    );
    const verdicts = addresses.map(({ address }) => isPublic(address));

    if (mustBePublic && verdicts.includes(false)) throw leadsToPrivate(url.host);
    mustBePublic ||= verdicts.length === 0 || verdicts.includes(true);
    return proxy ? { type: 'proxied', proxy } : { type: 'direct', addresses };
  };
}

async function mayBePublic(url: URL, { isPublic }: Rules): Promise<boolean> {
  const found = await lookup(hostOf(url), { all: true }).catch(() => []);
  // Only a literal address or "localhost" is trusted: another name may not resolve twice alike.
  const isFixed = isIP(hostOf(url)) !== 0 || url.hostname === 'localhost';

  return !isFixed || found.length === 0 || found.some(({ address }) => isPublic(address));
}

async function readBody(response: IncomingMessage, maxBytes: number): Promise<Buffer> {
  if (Number(response.headers['content-length']) > maxBytes) throw tooLarge(maxBytes);

  const isPacked = response.headers['content-encoding'] === 'gzip';
  const body: Readable = isPacked ? pipeline(response, createGunzip(), () => {}) : response;
  const chunks: Buffer[] = [];
  let size = 0;

  for await (const chunk of body) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge(maxBytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function hostOf(url: URL): string {
  return bareHost(url.hostname);
}

function leadsToPrivate(host: string): Fault {
  return failure(`It leads from a public address to a private one (${host}), which is never followed.`);
}

function tooLarge(maxBytes: number): Fault {
  return failure(`It is larger than the limit of ${Math.round(maxBytes / 2 ** 20)} MiB.`);
}

function failure(message: string): Fault {
  return new Fault('unavailable', 'fetch_failed', message);
}
