import { once } from 'node:events';
import {
  type ClientRequest,
  request as httpRequest,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type RequestOptions,
} from 'node:http';
import { request as httpsRequest } from 'node:https';
import { connect, type TcpNetConnectOpts } from 'node:net';
import type { Duplex } from 'node:stream';
import { urlToHttpOptions } from 'node:url';
import { bareHost } from '../../base/address.ts';
import { basicAuth } from '../../base/basic-auth.ts';
import { destinationOf } from './hosts.ts';
import type { Route } from './route.ts';

export type OpenRoute = Exclude<Route, { type: 'closed' }>;

const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect)$/;

/** The headers that are meant for the far end, and not for whoever passes the message on. */
export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}

/** A connection to a URL's server. */
export async function tunnelTo(url: URL, route: OpenRoute, signal: AbortSignal): Promise<Duplex> {
  if (route.type === 'direct') {
    const socket = connect({ ...pinned(url, route), allowHalfOpen: true, noDelay: true, signal });
    await once(socket, 'connect');
    return socket;
  }

  const { host, port } = destinationOf(url);
  const path = `${host}:${port}`;
  const asking = toProxy(route.proxy, { method: 'CONNECT', path, headers: { host: path }, signal }).end();
  const [{ statusCode }, socket, head] = (await once(asking, 'connect')) as [IncomingMessage, Duplex, Buffer];

  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`the server's own proxy answered ${statusCode}`);
  }
  socket.unshift(head);
  return socket;
}

/** A plain HTTP request to a URL. */
export function requestTo(
  url: URL,
  route: OpenRoute,
  { method, headers }: Pick<IncomingMessage, 'method' | 'headers'>,
): ClientRequest {
  const options = { method, headers: { ...endToEnd(headers), host: url.host } };
  return route.type === 'proxied'
    ? toProxy(route.proxy, { ...options, path: url.href })
    : httpRequest({ ...options, ...pinned(url, route), path: url.pathname + url.search, agent: false });
}

function pinned(url: URL, { addresses }: Extract<Route, { type: 'direct' }>): TcpNetConnectOpts {
  const { host, port } = destinationOf(url);
  return {
    host: bareHost(host),
    port,
    autoSelectFamily: true,
    lookup: (_name, _options, found) => found(null, addresses),
  };
}

function toProxy(proxy: URL, options: RequestOptions): ClientRequest {
  const { auth, hostname, port, protocol } = urlToHttpOptions(proxy);
  const send = protocol === 'https:' ? httpsRequest : httpRequest;

  const request = send({ ...options, hostname, port, agent: false });
  return auth ? request.setHeader('proxy-authorization', basicAuth(auth)) : request;
}
