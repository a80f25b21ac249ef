import { AsyncLocalStorage } from 'node:async_hooks';
import { PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler } from 'kysely';
import pg from 'pg';
import { type Clock, SECOND_MS, systemClock } from '../base/clock.ts';
import { codeOf, Fault, messageOf } from '../base/errors.ts';
import type { Logger } from '../base/logger.ts';
import { type Backend, type News, nestedWrite, queryBuilder } from './backend.ts';
import { PostgresNews } from './postgres-news.ts';
import type { Sql } from './tables.ts';

const DEADLOCK = '40P01';
const DEADLOCK_TRIES = 5;

export async function openPostgres(url: string, deps: { clock: Clock; log: Logger }): Promise<Backend> {
  const backend = new PostgresBackend(url, deps);
  try {
    await backend.start();
    return backend;
  } catch (error) {
    await backend.close();
    const message = `PostgreSQL cannot be reached: ${messageOf(error)}. Check that it runs, that the database exists, and the URL in --database.`;
    throw new Fault('unavailable', 'database_unusable', message, { cause: error });
  }
}

class PostgresBackend implements Backend {
  readonly dialect = 'postgres';
  readonly sql: Sql;

  readonly #pool: pg.Pool;
  readonly #news: PostgresNews;
  readonly #clock: Clock;
  readonly #enclosing = new AsyncLocalStorage<{ isOpen: boolean }>();
  /** How far the database's clock, which all nodes go by, is ahead of this machine's. */
  #skewMs = 0;

  constructor(url: string, deps: { clock: Clock; log: Logger }) {
    const config = connectionConfig(url);
    this.#clock = deps.clock;
    // An idle connection that breaks is dropped from the pool, and the next query makes another.
    this.#pool = new pg.Pool({ ...config, max: 8 }).on('error', () => {});
    this.#pool.on('connect', (client) => client.on('error', () => {}));
    this.#news = new PostgresNews(config, deps);
    this.sql = builderOver(this.#pool);
  }

  start(): Promise<void> {
    return this.#news.start();
  }

  now(): number {
    return this.#clock.now() + this.#skewMs;
  }

  async transact<T>(work: (sql: Sql, now: number) => Promise<T>): Promise<T> {
    if (this.#enclosing.getStore()?.isOpen) throw nestedWrite();

    for (let tries = 1; ; tries++) {
      const write = { isOpen: true };
      try {
        return await this.#transactOnce((sql, now) => this.#enclosing.run(write, work, sql, now));
      } catch (error) {
        if (codeOf(error) !== DEADLOCK || tries === DEADLOCK_TRIES) throw error;
      } finally {
        write.isOpen = false;
      }
    }
  }

  tell(news: News): void {
    this.#news.tell(news);
  }

  onNews(listener: (news: News) => void): void {
    this.#news.listener = listener;
  }

  async close(): Promise<void> {
    await this.#news.stop();
    await this.#pool.end();
    // Before Node 24, each one that was ever used slows every promise of the process until it is disabled.
    this.#enclosing.disable();
  }

  async #transactOnce<T>(work: (sql: Sql, now: number) => Promise<T>): Promise<T> {
    const client = await this.#pool.connect();
    let isBroken = false;
    try {
      const value = await work(builderOver(client), await this.#begin(client));
      // A transaction in which a statement failed answers a commit by rolling back, with no error.
      const { command } = await client.query('commit');
      if (command !== 'COMMIT') throw new Error('The transaction was rolled back.');
      return value;
    } catch (error) {
      await client.query('rollback').catch(() => {
        isBroken = true;
      });
      throw error;
    } finally {
      client.release(isBroken);
    }
  }

  async #begin(client: pg.PoolClient): Promise<number> {
    const text = 'begin; select (extract(epoch from clock_timestamp()) * 1000)::bigint as now';
    const results: unknown = await client.query(text);
    const now = (results as pg.QueryResult<{ now: number }>[])[1]?.rows[0]?.now;

    // An injected clock overrules the database's.
    if (now === undefined || this.#clock !== systemClock) return this.now();
    this.#skewMs = now - this.#clock.now();
    return now;
  }
}

export function connectionConfig(connectionString: string): pg.ClientConfig {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);

  return {
    connectionString,
    types,
    application_name: 'retinue',
    keepAlive: true,
    connectionTimeoutMillis: 10 * SECOND_MS,
    query_timeout: 120 * SECOND_MS,
    // A frozen node must not keep its row locks: others need them to take over its turns.
    idle_in_transaction_session_timeout: 10 * SECOND_MS,
  };
}

function builderOver(connection: pg.Pool | pg.PoolClient): Sql {
  return queryBuilder(
    {
      createAdapter: () => new PostgresAdapter(),
      createQueryCompiler: () => new PostgresQueryCompiler(),
      createIntrospector: (sql) => new PostgresIntrospector(sql),
    },
    async (text, parameters) => {
      const { rows, rowCount } = await connection.query(text, parameters);
      return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
    },
  );
}
