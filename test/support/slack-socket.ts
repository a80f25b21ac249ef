import { randomUUID } from 'node:crypto';
import type { Server } from 'node:http';
import { type WebSocket, WebSocketServer } from 'ws';

/** Slack's end of Socket Mode. An envelope comes again on each new connection until it is acknowledged. */
export class MockSockets {
  /** Those that are open, the newest last. */
  readonly open: WebSocket[] = [];
  readonly unacknowledged = new Map<string, object>();
  /** For each connection that was made, how many others were open. */
  readonly overlaps: number[] = [];
  readonly #tickets = new Set<string>();

  constructor(server: Server) {
    const verifyClient = ({ req }: { req: { url?: string } }) => this.#tickets.delete(req.url ?? '');
    new WebSocketServer({ server, verifyClient }).on('connection', (socket) => this.#greet(socket));
  }

  /** A path that is good for one connection. */
  ticket() {
    const path = `/link/?ticket=${randomUUID()}`;
    this.#tickets.add(path);
    return path;
  }

  push(type: string, payload: object) {
    const envelope = { envelope_id: randomUUID(), type, payload, accepts_response_payload: false };
    this.unacknowledged.set(envelope.envelope_id, envelope);
    this.open.at(-1)?.send(JSON.stringify({ ...envelope, retry_attempt: 0 }));
  }

  disconnect(reason: 'warning' | 'refresh_requested' | 'link_disabled') {
    this.open.at(-1)?.send(JSON.stringify({ type: 'disconnect', reason, debug_info: { host: 'mock' } }));
  }

  #greet(socket: WebSocket) {
    this.overlaps.push(this.open.length);
    this.open.push(socket);
    socket.on('error', () => {}).on('close', () => this.open.splice(this.open.indexOf(socket), 1));
    socket.on('message', (data) => this.unacknowledged.delete(JSON.parse(String(data)).envelope_id));

    socket.send(JSON.stringify({ type: 'hello', num_connections: this.open.length }));
    for (const envelope of this.unacknowledged.values()) {
      socket.send(JSON.stringify({ ...envelope, retry_attempt: 1, retry_reason: 'timeout' }));
    }
  }
}
