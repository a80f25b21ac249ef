import { CompiledQuery, sql } from 'kysely';
import { SECOND_MS } from '../base/clock.ts';
import { Fault } from '../base/errors.ts';
import type { Logger } from '../base/logger.ts';
import type { Backend, News } from './backend.ts';
import { isOutage } from './outage.ts';
import type { Hook, HookHandler, Topic } from './signals.ts';
import type { Dialect, Reader, Sql } from './tables.ts';

export interface Tx extends Reader {
  /** By the clock that all nodes share. */
  readonly now: number;
  /** Sent once the transaction has committed, and never otherwise. */
  publish<Payload>(topic: Topic<Payload>, payload: Payload): void;
  /** Runs the hook's handlers in order. One that throws is undone and logged, and stops nothing else. */
  fire<Payload>(hook: Hook<Payload>, payload: Payload): Promise<void>;
  /** Undoes the work alone if it throws, and rethrows. After an outage, the caller must not go on. */
  savepoint<T>(work: () => Promise<T>): Promise<T>;
  /** Waits for other transactions that took the same name, and holds it to the end of this one. */
  lock(name: string): Promise<void>;
}

const SAVEPOINT = CompiledQuery.raw('savepoint part');
const RELEASE = CompiledQuery.raw('release savepoint part');
const ROLLBACK = CompiledQuery.raw('rollback to savepoint part');

export class Database implements Reader {
  readonly sql: Sql;
  readonly dialect: Dialect;

  readonly #listeners = new Map<string, Set<(payload: never) => void>>();
  readonly #handlers = new Map<string, HookHandler<never>[]>();
  #didWriteFail = false;

  constructor(
    private readonly backend: Backend,
    private readonly log: Logger,
  ) {
    this.sql = backend.sql;
    this.dialect = backend.dialect;
    backend.onNews((news) => this.#deliver(news));
  }

  /** How often a listener should look for itself, since a node can die between a commit and its news. */
  get sweepMs(): number | null {
    return this.dialect === 'postgres' ? 30 * SECOND_MS : null;
  }

  now(): number {
    return this.backend.now();
  }

  /**
   * The only way to write. The work awaits nothing but SQL, and has no other effect, since it may be run again.
   * Acknowledge, launch and notify after the returned promise resolves: by then it is on disk.
   */
  async write<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    let news: News[] = [];
    try {
      const value = await this.backend.transact((builder, now) => {
        news = [];
        return work(this.#transaction(builder, now, news));
      });
      for (const item of news) this.#spread(item);
      return value;
    } catch (error) {
      if (!(error instanceof Fault)) this.#didWriteFail = true;
      throw error;
    }
  }

  /** News that belongs to no transaction. */
  broadcast<Payload>({ name }: Topic<Payload>, payload: Payload): void {
    this.#spread({ name, payload });
  }

  /** Returns the function that unsubscribes. */
  subscribe<Payload>({ name }: Topic<Payload>, listener: (payload: Payload | undefined) => void): () => void {
    const listeners = this.#listeners.get(name) ?? new Set();
    this.#listeners.set(name, listeners.add(listener));

    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(name);
    };
  }

  on<Payload>({ name }: Hook<Payload>, handler: HookHandler<Payload>): void {
    this.#handlers.set(name, [...(this.#handlers.get(name) ?? []), handler]);
  }

  /** Why writes would be lost, and the remedy, in words that anyone may see. */
  loss(): string | undefined {
    return this.backend.loss?.();
  }

  /** Reads, and if a write has failed since the last check, writes too. */
  async isUsable(): Promise<boolean> {
    try {
      const loss = this.loss();
      if (loss) throw new Error(loss);

      await this.sql.selectFrom('retinueMigrations').select('version').limit(1).execute();
      if (this.#didWriteFail) {
        await this.write((tx) =>
          tx.sql
            .updateTable('retinueMigrations')
            .set({ appliedAt: tx.now })
            .where('version', '=', 1)
            .execute(),
        );
        this.#didWriteFail = false;
      }
      return true;
    } catch (error) {
      this.log.error('The database is unusable', error);
      return false;
    }
  }

  close(): Promise<void> {
    return this.backend.close();
  }

  #transaction(builder: Sql, now: number, news: News[]): Tx {
    const tx: Tx = {
      sql: builder,
      dialect: this.dialect,
      now,
      publish: ({ name }, payload) => void news.push({ name, payload }),

      fire: ({ name }, payload) => this.#fire(tx, name, payload as never),

      async savepoint(work) {
        const published = news.length;
        await builder.executeQuery(SAVEPOINT);
        try {
          const value = await work();
          await builder.executeQuery(RELEASE);
          return value;
        } catch (error) {
          news.length = published;
          // The whole transaction may be gone with its savepoint, and is rolled back in any case.
          if (isOutage(error)) throw error;
          await builder.executeQuery(ROLLBACK);
          await builder.executeQuery(RELEASE);
          throw error;
        }
      },

      async lock(name) {
        // SQLite has one writer at a time.
        if (tx.dialect === 'postgres') {
          await sql`select pg_advisory_xact_lock(hashtext(${name}))`.execute(builder);
        }
      },
    };
    return tx;
  }

  async #fire(tx: Tx, name: string, payload: never): Promise<void> {
    const handlers = this.#handlers.get(name) ?? [];
    const faultOf = (group: HookHandler<never>[]): Promise<unknown> =>
      tx
        .savepoint(async () => {
          for (const handler of group) await handler(tx, payload);
        })
        .catch((error) => (isOutage(error) ? Promise.reject(error) : (error ?? 'no reason')));

    // One savepoint serves them all until one throws, since each costs two trips to the database.
    if (handlers.length === 0 || !(await faultOf(handlers))) return;

    for (const handler of handlers) {
      const fault = await faultOf([handler]);
      if (fault) this.log.error(`A handler of "${name}" failed, and was passed over`, fault);
    }
  }

  #spread(news: News): void {
    this.#deliver(news);
    this.backend.tell(news);
  }

  #deliver({ name, payload }: News): void {
    for (const listener of this.#listeners.get(name) ?? []) {
      try {
        listener(payload as never);
      } catch (error) {
        this.log.error(`A listener to "${name}" failed`, error);
      }
    }
  }
}
