import { sql } from 'kysely';
import { Fault } from '../base/errors.ts';
import type { Database, Tx } from './database.ts';
import { core } from './migrations/001-core.ts';
import { knowledge } from './migrations/002-knowledge.ts';
import { plans } from './migrations/003-plans.ts';
import { channels } from './migrations/004-channels.ts';
import { search } from './migrations/005-search.ts';
import { identity } from './migrations/006-identity.ts';
import { waits } from './migrations/007-waits.ts';

/** A format's version is the number of these applied. Once released, one is never edited: add another. */
const MIGRATIONS = [core, knowledge, plans, channels, search, identity, waits];

export const FORMAT_VERSION = MIGRATIONS.length;

export function isOutdated(version: number): boolean {
  return version > 0 && version < FORMAT_VERSION;
}

/** Refuses a database that this version must not touch. */
export function checkOwnership(label: string, tables: string[], version: number): void {
  if (tables.length > 0 && !tables.includes('retinueMigrations')) {
    const message = `${label} belongs to another program (it has the table "${tables[0]}"), and was left untouched. Name an empty or new database with --database.`;
    throw new Fault('conflict', 'foreign_database', message);
  }
  if (version > FORMAT_VERSION) {
    const message = `${label} was written by a newer Retinue (format ${version}; this one knows ${FORMAT_VERSION}), and was left untouched. Upgrade Retinue, or restore a backup.`;
    throw new Fault('conflict', 'newer_database', message);
  }
}

/** One transaction under one lock, so that nodes may start together and a failure leaves the old format. */
export function migrate(db: Database): Promise<void> {
  return db.write(async (tx) => {
    await tx.lock('migrate');
    const tables = await tablesOf(tx);
    const version = tables.includes('retinueMigrations') ? await versionOf(tx) : 0;
    checkOwnership('The database', tables, version);

    if (tables.length === 0) {
      await sql`create table "retinueMigrations" (version integer primary key, "appliedAt" bigint not null)`.execute(
        tx.sql,
      );
    }
    for (const [index, migration] of MIGRATIONS.entries()) {
      if (index < version) continue;
      await migration(tx);
      await tx.sql
        .insertInto('retinueMigrations')
        .values({ version: index + 1, appliedAt: tx.now })
        .execute();
    }
  });
}

async function tablesOf(tx: Tx): Promise<string[]> {
  const query =
    tx.dialect === 'sqlite'
      ? sql<{ name: string }>`select name from sqlite_schema where type = 'table'`
      : sql<{ name: string }>`select tablename as name from pg_tables where schemaname = current_schema()`;
  return (await query.execute(tx.sql)).rows.map(({ name }) => name);
}

async function versionOf(tx: Tx): Promise<number> {
  const rows = await tx.sql.selectFrom('retinueMigrations').select('version').execute();
  return Math.max(0, ...rows.map(({ version }) => version));
}
