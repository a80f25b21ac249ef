import {
  type CompiledQuery,
  type DatabaseConnection,
  DummyDriver,
  Kysely,
  type Dialect as KyselyDialect,
  type QueryResult,
} from 'kysely';
import { storable } from '../base/text.ts';
import type { Reader, Sql } from './tables.ts';

export interface News {
  name: string;
  payload: unknown;
}

/** What differs between SQLite and PostgreSQL. */
export interface Backend extends Reader {
  now(): number;
  /** Resolves once the work is on disk. May run it again after a deadlock. */
  transact<T>(work: (sql: Sql, now: number) => Promise<T>): Promise<T>;
  /** Why writes would be lost, and the remedy, if the database is no longer where it was opened. */
  loss?(): string | undefined;
  /** Tells the other nodes, if there can be any. */
  tell(news: News): void;
  onNews(listener: (news: News) => void): void;
  /** Copies a database that is a file to beside itself, and returns the copy's path. */
  keepCopy?(ending: string): string;
  close(): Promise<void>;
}

type Execute = (text: string, parameters: unknown[]) => Promise<QueryResult<unknown>> | QueryResult<unknown>;

/** A query builder over a bare `execute`. Connections and transactions stay with the backend. */
export function queryBuilder(dialect: Omit<KyselyDialect, 'createDriver'>, execute: Execute): Sql {
  const connection: DatabaseConnection = {
    async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
      const values = parameters.map((value) => (typeof value === 'string' ? storable(value) : value));
      return (await execute(sql, values)) as QueryResult<Row>;
    },
    streamQuery() {
      throw new Error('Read in pages instead of streaming.');
    },
  };

  class Driver extends DummyDriver {
    override async acquireConnection(): Promise<DatabaseConnection> {
      return connection;
    }
    override async beginTransaction(): Promise<void> {
      throw new Error('Use Database.write for a transaction.');
    }
  }
  return new Kysely({ dialect: { ...dialect, createDriver: () => new Driver() } });
}

/** It would wait for the write that waits for it. */
export function nestedWrite(): Error {
  return new Error('A write was begun inside another. Use the transaction that is already open.');
}
