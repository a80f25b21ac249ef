import type { Kysely } from 'kysely';

/**
 * The row type of each table. A folder declares the tables that it owns by augmenting this interface.
 * Times are epoch milliseconds, flags are 0 or 1, and JSON is text, so that both databases read alike.
 */
export interface Tables {
  retinueMigrations: { version: number; appliedAt: number };
  featureMigrations: { feature: string; version: number };
}

export type Sql = Kysely<Tables>;
export type Dialect = 'sqlite' | 'postgres';
export type Flag = 0 | 1;

/** Whatever can be read from: the database, or a transaction. */
export interface Reader {
  readonly sql: Sql;
  readonly dialect: Dialect;
}
