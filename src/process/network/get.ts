import { type ClientRequest, type IncomingMessage, request } from 'node:http';
import { isIP } from 'node:net';
import { addAbortSignal } from 'node:stream';
import { connect } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { bareHost } from '../../base/address.ts';
import { basicAuth } from '../../base/basic-auth.ts';
import type { Outbound } from '../../base/outbound.ts';
import { type OpenRoute, requestTo, tunnelTo } from './onward.ts';

interface Get {
  route: OpenRoute;
  outbound: Outbound;
  headers: Record<string, string>;
  signal: AbortSignal;
}

/** One request of the server's own, by a route that has been judged. No other request shares its connection. */
export async function get(address: URL, given: Get): Promise<IncomingMessage> {
  const url = new URL(address.origin + address.pathname + address.search);
  const { auth } = urlToHttpOptions(address);
  const headers = {
    ...given.headers,
    ...(auth && { authorization: basicAuth(auth) }),
  };

  const sent =
    url.protocol === 'https:'
      ? await secureRequest(url, { ...given, headers })
      : requestTo(url, given.route, { method: 'GET', headers });

  return new Promise((resolve, reject) => {
    addAbortSignal(given.signal, sent.on('response', resolve).on('error', reject)).end();
  });
}

async function secureRequest(url: URL, { route, outbound, headers, signal }: Get): Promise<ClientRequest> {
  const host = bareHost(url.hostname);
  const trust = await outbound.tlsOptionsFor(url);
  const socket = await tunnelTo(url, route, signal);

  return request({
    path: url.pathname + url.search,
    headers: { ...headers, host: url.host },
    createConnection: () => connect({ ...trust, socket, host, servername: isIP(host) ? undefined : host }),
  });
}
