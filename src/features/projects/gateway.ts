import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { parse } from 'hono/utils/cookie';
import { messageOf } from '../../base/errors.ts';
import { newSecret } from '../../core/people/credentials.ts';

/** What is behind a gateway. It is given only the requests of visitors who were let in. */
export interface Site {
  serve(request: IncomingMessage, response: ServerResponse): unknown;
  upgrade?(request: IncomingMessage, socket: Duplex, head: Buffer): void;
}

/** Asked at each request, so that a visit ends with the visitor's session or rights. */
export type MayVisit = () => Promise<boolean>;

const ENTRANCE = '/.retinue/enter?ticket=';
const MOST_VISITS = 200;
const REFUSAL = "Open this project by its link in Retinue: in the agent's reply, or on its Workspace page.";

/** A project's own origin. A visitor comes from the app with a ticket, and trades it for a cookie good only here. */
export class Gateway {
  readonly #tickets = new Map<string, MayVisit>();
  readonly #passes = new Map<string, MayVisit>();
  readonly #sockets = new Set<Socket>();
  readonly #server: Server;

  private constructor(
    private readonly site: Site,
    private readonly onVisit: () => void,
  ) {
    this.#server = createServer((request, response) => {
      this.#answer(request, response).catch((error) => sayPlainly(response, 500, messageOf(error)));
    })
      .on('upgrade', (request, socket, head) => {
        this.#upgrade(
          request,
          socket.on('error', () => {}),
          head,
        ).catch(() => socket.destroy());
      })
      .on('connection', (socket) =>
        this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket))),
      );
  }

  static async open(host: string, site: Site, onVisit: () => void): Promise<Gateway> {
    const gateway = new Gateway(site, onVisit);
    await once(gateway.#server.listen(0, host), 'listening');
    return gateway;
  }

  get port(): number {
    return (this.#server.address() as AddressInfo).port;
  }

  /** A path that lets one browser in, once. */
  admit(mayVisit: MayVisit): string {
    return ENTRANCE + remember(this.#tickets, mayVisit);
  }

  async close(): Promise<void> {
    const closed = once(this.#server.close(), 'close');
    for (const socket of this.#sockets) socket.destroy();
    await closed;
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.url?.startsWith(ENTRANCE)) return this.#enter(request, response);

    if (await this.#isAdmitted(request)) await this.site.serve(request, response);
    else sayPlainly(response, 401, REFUSAL);
  }

  async #upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    if (this.site.upgrade && (await this.#isAdmitted(request))) this.site.upgrade(request, socket, head);
    else socket.end('HTTP/1.1 401 Unauthorized\r\n\r\n');
  }

  #enter(request: IncomingMessage, response: ServerResponse): void {
    const ticket = request.url?.slice(ENTRANCE.length) ?? '';
    const mayVisit = this.#tickets.get(ticket);
    this.#tickets.delete(ticket);

    if (mayVisit) {
      const cookie = `${cookieNameOf(request)}=${remember(this.#passes, mayVisit)}; Path=/; HttpOnly; SameSite=Lax`;
      response.writeHead(303, { location: '/', 'set-cookie': cookie, 'cache-control': 'no-store' }).end();
    } else sayPlainly(response, 401, REFUSAL);
  }

  async #isAdmitted(request: IncomingMessage): Promise<boolean> {
    const { cookie = '', origin, host } = request.headers;
    // Another project's pages are on the same site, and so could send this cookie.
    if (origin !== undefined && origin !== `http://${host}`) return false;

    const isAdmitted = (await this.#passes.get(parse(cookie)[cookieNameOf(request)] ?? '')?.()) ?? false;
    if (isAdmitted) this.onVisit();
    return isAdmitted;
  }
}

function cookieNameOf({ socket }: IncomingMessage): string {
  return `retinue_project_${socket.localPort}`;
}

function remember(visits: Map<string, MayVisit>, mayVisit: MayVisit): string {
  const [oldest] = visits.keys();
  if (oldest && visits.size >= MOST_VISITS) visits.delete(oldest);

  const secret = newSecret();
  visits.set(secret, mayVisit);
  return secret;
}

export function sayPlainly(response: ServerResponse, status: number, text: string): void {
  if (response.headersSent) response.destroy();
  else {
    response
      .writeHead(status, { 'content-type': 'text/plain; charset=utf-8', 'x-content-type-options': 'nosniff' })
      .end(text);
  }
}
