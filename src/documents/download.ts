import { type LookupAddress, lookup } from 'node:dns';
import { lookup as addressesOf } from 'node:dns/promises';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { isIP, type LookupFunction } from 'node:net';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { bareHost, isPublicAddress } from '../base/address.ts';
import { Fault, messageOf } from '../base/errors.ts';

const MAX_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const HEADERS = { 'user-agent': 'retinue', accept: '*/*', 'accept-encoding': 'gzip' };

export interface DownloadOptions {
  maxBytes: number;
  /** For all of it: redirects, headers and body. */
  timeoutMs: number;
  /** The URL of the fetched book that names this one. It counts as the first hop. */
  namedBy?: string;
  signal?: AbortSignal;
  isPublic?: (address: string) => boolean;
  /** Makes each hop's request, for a caller that has rules of its own about where one may go. */
  send?(url: URL, headers: Record<string, string>, signal: AbortSignal): Promise<IncomingMessage>;
}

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
  let mustBePublic = rules.namedBy !== undefined && (await mayBePublic(new URL(rules.namedBy), rules));
  let url = first;

  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await get(url, mustBePublic, rules);
    const { statusCode = 0, statusMessage, headers, socket } = response;

    if (statusCode >= 200 && statusCode < 300) {
      return {
        bytes: await readBody(response, rules.maxBytes),
        contentType: headers['content-type'] ?? '',
        url,
      };
    }

    mustBePublic ||= !socket.remoteAddress || rules.isPublic(socket.remoteAddress);
    response.destroy();
    if (!REDIRECTS.has(statusCode) || !headers.location) {
      throw failure(`The server answered ${statusCode} ${statusMessage}. Check the address.`);
    }
    url = new URL(headers.location, url);
  }
  throw failure(`It redirects more than the limit of ${MAX_REDIRECTS} times. Name the final address.`);
}

/** An address in a URL is never looked up, so it is judged here; a name is judged by what is connected to. */
function get(url: URL, mustBePublic: boolean, { isPublic, signal, send }: Rules): Promise<IncomingMessage> {
  if (!/^https?:$/.test(url.protocol)) {
    throw failure(`It leads to a ${url.protocol} address, which is not followed.`);
  }
  if (send) return send(url, HEADERS, signal);
  if (mustBePublic && isIP(hostOf(url)) && !isPublic(hostOf(url))) throw leadsToPrivate(url.host);

  const request = url.protocol === 'https:' ? httpsRequest : httpRequest;
  const guard = mustBePublic ? { lookup: publicLookup(isPublic) } : {};

  return new Promise((resolve, reject) => {
    // With no agent, no connection made under laxer rules can be reused.
    request(url, { headers: HEADERS, signal, agent: false, ...guard }, resolve)
      .on('error', reject)
      .end();
  });
}

function publicLookup(isPublic: Rules['isPublic']): LookupFunction {
  return (host, options, callback) =>
    lookup(host, { ...options, all: true }, (error, found: LookupAddress[] = []) => {
      const [first] = found;

      if (error || !first) callback(error, []);
      else if (!found.every(({ address }) => isPublic(address))) callback(leadsToPrivate(host), []);
      else callback(null, options.all ? found : first.address, first.family);
    });
}

async function mayBePublic(url: URL, { isPublic }: Rules): Promise<boolean> {
  const found = await addressesOf(hostOf(url), { all: true }).catch(() => []);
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
