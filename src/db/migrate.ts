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
import { audience } from './migrations/008-audience.ts';
import { models } from './migrations/009-models.ts';
import { steering } from './migrations/010-steering.ts';
import { notices } from './migrations/011-notices.ts';
import { errands } from './migrations/012-errands.ts';
import { retention } from './migrations/013-retention.ts';
import { replyAgents } from './migrations/014-reply-agents.ts';
import type { Reader, Tables } from './tables.ts';

/** A format's version is the number of these applied. Once released, one is never edited: add another. */
const MIGRATIONS = [
  core,
  knowledge,
  plans,
  channels,
  search,
  identity,
  waits,
  audience,
  models,
  steering,
  notices,
  errands,
  retention,
  replyAgents,
];

export const FORMAT_VERSION = MIGRATIONS.length;

export type Migration = (tx: Tx) => Promise<void>;

/** The tables of a feature. */
export interface OwnTables {
  /** Those that a backup holds, each after those that it refers to. */
  durable: (keyof Tables)[];
  /** They run after the kernel's. Once released, one is never edited: add another. */
  migrations?: Migration[];
}

export interface Owner {
  name: string;
  tables?: OwnTables;
}

/** The format of a database that `migrate` would change, or nothing if it is new or up to date. */
export async function outdatedFormat(db: Reader, owners: Owner[]): Promise<number | undefined> {
  const version = await versionOf(db, await tablesOf(db));
  if (version !== FORMAT_VERSION) return version > 0 && version < FORMAT_VERSION ? version : undefined;

  const applied = await appliedByFeature(db);
  return owners.some(({ name, tables }) => (applied.get(name) ?? 0) < (tables?.migrations?.length ?? 0))
    ? version
    : undefined;
}

/** When this database was made, or upgraded from a version that kept everything for good. */
export async function retentionBegan({ sql }: Reader): Promise<number> {
  const version = MIGRATIONS.indexOf(retention) + 1;
  const row = sql.selectFrom('retinueMigrations').select('appliedAt').where('version', '=', version);
  return (await row.executeTakeFirstOrThrow()).appliedAt;
}

/** Refuses a database that this version must not touch. */
export function checkOwnership(label: string, tables: string[], version: number): void {
  if (tables.length > 0 && !tables.includes('retinueMigrations')) {
    const message = `${label} belongs to another program (it has the table "${tables[0]}"), and was left untouched. Name an empty or new database with --database.`;
    throw new Fault('conflict', 'foreign_database', message);
  }
  if (version > FORMAT_VERSION) throw newerDatabase(label, version, FORMAT_VERSION);
}

/** One transaction under one lock, so that nodes may start together and a failure leaves the old format. */
export function migrate(db: Database, owners: Owner[]): Promise<void> {
  return db.write(async (tx) => {
    await tx.lock('migrate');
    const tables = await tablesOf(tx);
    const version = await versionOf(tx, tables);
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

    const applied = await appliedByFeature(tx);
    for (const owner of owners) await migrateFeature(tx, owner, applied.get(owner.name) ?? 0);
  });
}

async function migrateFeature(tx: Tx, { name: feature, tables }: Owner, applied: number): Promise<void> {
  const migrations = tables?.migrations ?? [];
  const version = migrations.length;
  if (applied > version) throw newerDatabase('The database', `${feature} ${applied}`, version);
  if (applied === version) return;

  for (const migration of migrations.slice(applied)) await migration(tx);
  await tx.sql
    .insertInto('featureMigrations')
    .values({ feature, version })
    .onConflict((conflict) => conflict.column('feature').doUpdateSet({ version }))
    .execute();
}

async function appliedByFeature({ sql }: Reader): Promise<Map<string, number>> {
  const rows = await sql.selectFrom('featureMigrations').selectAll().execute();
  return new Map(rows.map(({ feature, version }) => [feature, version]));
}

function newerDatabase(label: string, format: string | number, known: number): Fault {
  const message = `${label} was written by a newer Retinue (format ${format}; this one knows ${known}), and was left untouched. Upgrade Retinue, or restore a backup.`;
  return new Fault('conflict', 'newer_database', message);
}

async function tablesOf(tx: Reader): Promise<string[]> {
  const query =
    tx.dialect === 'sqlite'
      ? sql<{ name: string }>`select name from sqlite_schema where type = 'table'`
      : sql<{ name: string }>`select tablename as name from pg_tables where schemaname = current_schema()`;
  return (await query.execute(tx.sql)).rows.map(({ name }) => name);
}

async function versionOf(tx: Reader, tables: string[]): Promise<number> {
  if (!tables.includes('retinueMigrations')) return 0;

  const rows = await tx.sql.selectFrom('retinueMigrations').select('version').execute();
  return Math.max(0, ...rows.map(({ version }) => version));
}
