import { type ClientRequest, type IncomingMessage, request } from 'node:http';
import { isIP } from 'node:net';
import { addAbortSignal } from 'node:stream';
import { connect } from 'node:tls';
import { bareHost } from '../../base/address.ts';
import { SECOND_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { download } from '../../documents/download.ts';
import { readDocument } from '../../documents/reader.ts';
import type { Door } from '../../process/network/door.ts';
import { type OpenRoute, requestTo, tunnelTo } from '../../process/network/onward.ts';
import { routeTo } from '../../process/network/route.ts';

const LIMITS = { maxBytes: 25 * 2 ** 20, timeoutMs: 30 * SECOND_MS };

type Headers = Record<string, string>;

/** The text at an address. It and each redirect must be one that the agent's sandbox could reach. */
export async function fetchText(address: string, door: Door, signal: AbortSignal): Promise<string> {
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    throw new Fault(
      'invalid',
      'invalid_url',
      'That is no web address. Give one that begins with https:// or http://.',
    );
  }

  const { bytes, contentType, url } = await download(address, {
    ...LIMITS,
    signal,
    send: (hop, headers, stopped) =>
      get(door, new URL(hop.origin + hop.pathname + hop.search), headers, stopped),
  });
  return readDocument(bytes, url.pathname, { contentType, url: url.href, signal });
}

async function get(door: Door, url: URL, headers: Headers, signal: AbortSignal): Promise<IncomingMessage> {
  const route = await routeTo(door, url, signal);
  if (route.type === 'closed') throw new Fault('forbidden', 'host_refused', route.reason);

  const sent =
    url.protocol === 'https:'
      ? await secureRequest(door, url, route, headers, signal)
      : requestTo(url, route, { method: 'GET', headers });

  return new Promise((resolve, reject) => {
    addAbortSignal(signal, sent.on('response', resolve).on('error', reject)).end();
  });
}

async function secureRequest(
  { outbound }: Door,
  url: URL,
  route: OpenRoute,
  headers: Headers,
  signal: AbortSignal,
): Promise<ClientRequest> {
  const host = bareHost(url.hostname);
  const trust = await outbound.tlsOptionsFor(url);
  const socket = await tunnelTo(url, route, signal);

  return request({
    path: url.pathname + url.search,
    headers: { ...headers, host: url.host },
    createConnection: () => connect({ ...trust, socket, host, servername: isIP(host) ? undefined : host }),
  });
}
