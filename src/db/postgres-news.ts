import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { type Clock, SECOND_MS } from '../base/clock.ts';
import type { Logger } from '../base/logger.ts';
import { Loop } from '../base/loop.ts';
import type { News } from './backend.ts';
import { reconnected, rejoined } from './signals.ts';

/** A NOTIFY payload is under 8,000 bytes, and the envelope takes some. */
const PAYLOAD_BYTES = 7800;
const HEARTBEAT_MS = 10 * SECOND_MS;

/** Carries news between nodes, in order, by LISTEN and NOTIFY on a connection of its own. */
export class PostgresNews {
  listener: (news: News) => void = () => {};

  readonly #sender = randomUUID();
  readonly #loop: Loop;
  #client: pg.Client | undefined;
  #outgoing: string[] = [];

  constructor(
    private readonly config: pg.ClientConfig,
    deps: { clock: Clock; log: Logger },
  ) {
    this.#loop = new Loop('Listening to PostgreSQL', deps, () => this.#round());
  }

  async start(): Promise<void> {
    await this.#connect();
    this.#loop.wake();
  }

  tell(news: News): void {
    if (!this.#client) return;

    const json = JSON.stringify(news);
    this.#outgoing.push(Buffer.byteLength(json) < PAYLOAD_BYTES ? json : JSON.stringify({ name: news.name }));
    this.#loop.wake();
  }

  async stop(): Promise<void> {
    await this.#loop.settled();
    await this.#loop.stop();
    const client = this.#client;
    this.#client = undefined;
    await client?.end();
  }

  async #round(): Promise<number> {
    const client = this.#client ?? (await this.#reconnect());
    try {
      // With nothing to send, this is the heartbeat that finds a dead connection.
      await client.query("select pg_notify('retinue', payload) from unnest($1::text[]) as payload", [
        this.#pack(),
      ]);
    } catch (error) {
      this.#drop(client);
      throw error;
    }
    return HEARTBEAT_MS;
  }

  /** Empties the outgoing news into as few payloads as will hold it. */
  #pack(): string[] {
    const packs: string[][] = [];
    let bytes = PAYLOAD_BYTES;
    for (const json of this.#outgoing.splice(0)) {
      const size = Buffer.byteLength(json) + 1;
      if (bytes + size > PAYLOAD_BYTES) {
        packs.push([]);
        bytes = 0;
      }
      packs.at(-1)?.push(json);
      bytes += size;
    }
    return packs.map((pack) => `{"sender":"${this.#sender}","news":[${pack.join(',')}]}`);
  }

  async #reconnect(): Promise<pg.Client> {
    const client = await this.#connect();
    // We missed the others' news, and they missed ours.
    for (const { name } of [rejoined, reconnected]) this.listener({ name, payload: undefined });
    this.tell({ name: reconnected.name, payload: undefined });
    return client;
  }

  async #connect(): Promise<pg.Client> {
    const client = new pg.Client({ ...this.config, query_timeout: HEARTBEAT_MS });
    client.on('notification', ({ payload }) => this.#receive(payload));
    client.on('error', () => {
      this.#drop(client);
      this.#loop.wake();
    });

    try {
      await client.connect();
      await client.query('listen retinue');
    } catch (error) {
      this.#drop(client);
      throw error;
    }
    this.#client = client;
    return client;
  }

  #drop(client: pg.Client): void {
    client.connection.stream.destroy();
    if (this.#client !== client) return;

    this.#client = undefined;
    this.#outgoing = [];
  }

  #receive(payload: string | undefined): void {
    if (!payload?.startsWith('{"sender":')) return;

    const { sender, news }: { sender: string; news: News[] } = JSON.parse(payload);
    if (sender !== this.#sender) for (const item of news) this.listener(item);
  }
}
