import type { ServerResponse } from 'node:http';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { SECOND_MS } from '../base/clock.ts';
import type { HttpContext } from './route.ts';

const KEEP_ALIVE_MS = 15 * SECOND_MS;
/** Enough for the longest reply, as deltas and then whole. */
const MAX_UNREAD_BYTES = 16 * 2 ** 20;

/**
 * Server-sent events, written straight to the socket once a tick. A client that stops reading is cut off rather
 * than buffered for: it can resume from the last id that it saw.
 */
export class EventStream {
  /** What the route returns. */
  readonly response = RESPONSE_ALREADY_SENT;
  readonly closed: Promise<void>;

  readonly #outgoing: ServerResponse;
  #unwritten = '';
  #stalledBeats = 0;

  constructor(c: HttpContext, headers: Record<string, string> = {}) {
    const outgoing = c.env.outgoing as ServerResponse;
    this.#outgoing = outgoing;
    outgoing.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-store',
      'x-accel-buffering': 'no',
      ...headers,
    });
    outgoing.on('drain', () => {
      this.#stalledBeats = 0;
    });
    this.#queue(': open\n\n');

    const timer = setInterval(() => this.#beat(), KEEP_ALIVE_MS);
    this.closed = new Promise<void>((resolve) =>
      outgoing.destroyed ? resolve() : outgoing.once('close', resolve),
    ).then(() => clearInterval(timer));
  }

  /** `data` is one line, as JSON is. */
  send({ id, event, data }: { id?: number | string; event?: string; data: string }): void {
    this.#queue(
      `${id === undefined ? '' : `id: ${id}\n`}${event ? `event: ${event}\n` : ''}data: ${data}\n\n`,
    );
  }

  /** Resolves when the client has read what was sent, or is gone. */
  drained(): Promise<void> {
    this.#flush();
    const outgoing = this.#outgoing;
    if (!outgoing.writableNeedDrain || outgoing.destroyed) return Promise.resolve();

    return new Promise((resolve) => {
      const done = (): void => {
        outgoing.off('drain', done).off('close', done);
        resolve();
      };
      outgoing.on('drain', done).on('close', done);
    });
  }

  end(): void {
    this.#flush();
    this.#outgoing.end();
  }

  #queue(text: string): void {
    if (this.#unwritten === '') process.nextTick(() => this.#flush());
    this.#unwritten += text;
  }

  #flush(): void {
    const outgoing = this.#outgoing;
    const text = this.#unwritten;
    this.#unwritten = '';
    if (text === '' || outgoing.writableEnded || outgoing.destroyed) return;

    if (outgoing.writableLength > MAX_UNREAD_BYTES) outgoing.destroy();
    else outgoing.write(text);
  }

  #beat(): void {
    if (!this.#outgoing.writableNeedDrain) this.#queue(': keep-alive\n\n');
    else if (++this.#stalledBeats > 2) this.#outgoing.destroy();
  }
}
