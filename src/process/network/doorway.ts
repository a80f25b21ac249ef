import {
  type ClientRequest,
  createServer,
  type IncomingMessage,
  request,
  type ServerResponse,
} from 'node:http';
import type { Server, Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { messageOf } from '../../base/errors.ts';
import { type Door, GATEWAY_PATH } from './door.ts';
import type { Destination } from './hosts.ts';
import { endToEnd, requestTo, tunnelTo } from './onward.ts';
import { routeTo } from './route.ts';

/** Each costs the server two file descriptors. */
const MOST_CONNECTIONS = 256;

const ignore = (): void => {};

/** The server's side of one sandbox's door: an HTTP proxy, the way to our tools, and the way to the gateway. */
export class Doorway {
  readonly #listeners: Server[] = [];
  readonly #sockets = new Set<Socket>();
  #isClosed = false;

  // A request may wait for a person, with its body unread.
  readonly #http = createServer({ requestTimeout: 0, keepAliveTimeout: 0 })
    .on('request', (incoming, response) => {
      this.#serve(incoming, response).catch((error) => say(response, 502, unreachable(error)));
    })
    .on('connect', ({ url }, socket, head) => void this.#connect(socket, url, head));

  constructor(private readonly door: Door) {}

  /** Takes a listener from inside: the door's own, or one that stands for a port of this machine. */
  accept(listener: Server, destination?: Destination): void {
    this.#listeners.push(listener);
    listener.maxConnections = MOST_CONNECTIONS;
    listener.on('error', ignore).on('connection', (socket) => {
      this.#sockets.add(socket.setNoDelay().on('error', ignore));
      socket.once('close', () => this.#sockets.delete(socket));

      if (destination) void this.#join(socket, destination);
      else this.#http.emit('connection', socket);
    });

    if (this.#isClosed) this.close();
  }

  close(): void {
    this.#isClosed = true;
    for (const listener of this.#listeners) listener.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { gateway, serverUrl } = this.door;
    const { url: path = '', method, headers } = incoming;

    if (gateway && path.startsWith(GATEWAY_PATH)) return gateway(incoming, response);
    if (path.startsWith('/')) {
      // The server may trust loopback as its reverse proxy, and a sandbox must not pass for that.
      const own = Object.entries(endToEnd(headers)).filter(([name]) => !/^(x-)?forwarded/.test(name));
      const home = { path, method, headers: { ...Object.fromEntries(own), host: new URL(serverUrl).host } };
      return pass(incoming, request(serverUrl, { ...home, agent: false }), response);
    }

    const url = URL.parse(path);
    if (url?.protocol !== 'http:') return say(response, 400, 'Ask for an http:// address, or use CONNECT.');

    const route = await routeTo(this.door, url, whenClosed(response));
    if (route.type === 'closed') say(response, route.status, route.reason);
    else if (!response.destroyed) pass(incoming, requestTo(url, route, incoming), response);
  }

  async #connect(socket: Duplex, authority: string | undefined, head: Buffer): Promise<void> {
    // Few programs show the body of a refused tunnel, and several show its status line.
    const refuse = (status: number, reason: string): void => {
      const line = `HTTP/1.1 ${status} ${reason.replace(/[^ -~]+/g, ' ')}`;
      socket.resume().end(`${line}\r\nconnection: close\r\n\r\n${reason}\n`);
    };

    const url = URL.parse(`https://${authority}`);
    if (!url) return refuse(400, 'CONNECT takes a host and a port.');

    try {
      const gaveUp = whenClosed(socket);
      const route = await routeTo(this.door, url, gaveUp);
      if (route.type === 'closed') return refuse(route.status, route.reason);

      const far = await tunnelTo(url, route, gaveUp);
      socket.write('HTTP/1.1 200 Connected\r\n\r\n');
      far.write(head);
      splice(socket, far);
    } catch (error) {
      refuse(502, unreachable(error));
    }
  }

  async #join(socket: Socket, { host, port }: Destination): Promise<void> {
    socket.allowHalfOpen = true;
    const url = new URL(`http://${host}:${port}`);
    const gaveUp = whenClosed(socket);

    try {
      const route = await routeTo(this.door, url, gaveUp);
      if (route.type === 'closed') socket.resetAndDestroy();
      else splice(socket, await tunnelTo(url, route, gaveUp));
    } catch {
      socket.resetAndDestroy();
    }
  }
}

function whenClosed(stream: Duplex | ServerResponse): AbortSignal {
  const closed = new AbortController();
  stream.once('close', () => closed.abort());
  return closed.signal;
}

function splice(near: Duplex, far: Duplex): void {
  near.allowHalfOpen = true;
  pipeline(near, far, ignore);
  pipeline(far, near, ignore);
}

function pass(incoming: IncomingMessage, onward: ClientRequest, response: ServerResponse): void {
  onward.on('error', (error) => say(response, 502, unreachable(error)));
  onward.on('response', (answer) => {
    try {
      response.writeHead(answer.statusCode ?? 502, endToEnd(answer.headers)).flushHeaders();
      pipeline(answer, response, ignore);
    } catch {
      // Node reads headers that it will not write, and nothing catches a throw from a listener.
      response.destroy();
    }
  });

  response.once('close', () => onward.destroy());
  incoming.pipe(onward);
}

function say(response: ServerResponse, status: number, text: string): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
}

function unreachable(error: unknown): string {
  return `The host could not be reached (${messageOf(error)}).`;
}
