import { accessSync, constants, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { sql } from 'kysely';
import { systemClock } from '../../base/clock.ts';
import { Fault, messageOf } from '../../base/errors.ts';
import type { Database } from '../../db/database.ts';
import { checkOwnership } from '../../db/migrate.ts';
import { isPostgresUrl } from '../../db/open.ts';
import { openSqliteFile } from '../../db/sqlite-file.ts';
import type { Config } from '../../server/config.ts';
import { checkDatabaseChoice, checkFolderId, FOLDER_SETTING } from '../../server/shared-folder.ts';
import { QUIET_LOG } from './alone.ts';
import { type Finding, finding } from './finding.ts';

type Query = (text: string) => Promise<Record<string, unknown>[]> | Record<string, unknown>[];

/** With no server running it is only read: opening it as a server does would create or upgrade it. */
export async function examineDatabase(config: Config, db?: Database): Promise<Finding> {
  const { database, dataDir } = config;
  const isPostgres = isPostgresUrl(database);
  // The URL may hold a password.
  const label = isPostgres ? 'PostgreSQL' : database;

  try {
    checkDatabaseChoice(config);

    const loss = db?.loss();
    if (loss) return finding('Database', 'failed', `${label}: ${loss}`);
    if (db && !(await db.isUsable())) {
      return finding(
        'Database',
        'failed',
        `${label} is refusing work. The cause is in .retinue/logs/server.log.`,
      );
    }
    if (db) return finding('Database', 'ok', `${label} is in use.`);
    if (isPostgres) return await examinePostgres(config);
    return await examineSqlite(database, dataDir);
  } catch (error) {
    const remedy =
      'Check the file and the rights to its folder, restore a backup, or name another with --database.';
    const message =
      error instanceof Fault ? error.message : `${label} cannot be used: ${messageOf(error)}. ${remedy}`;
    return finding('Database', 'failed', message);
  }
}

async function examineSqlite(path: string, dataDir: string): Promise<Finding> {
  // The server makes its own data folder, and no other.
  const folder = dirname(path) === dataDir && !existsSync(dataDir) ? dirname(dataDir) : dirname(path);
  accessSync(folder, constants.W_OK);
  if (!existsSync(path)) return finding('Database', 'ok', `${path} will be made at the first start.`);

  accessSync(path, constants.W_OK);
  const file = openSqliteFile(path, { readOnly: true });
  try {
    await checkFormat(path, "select name from sqlite_schema where type = 'table'", (text) =>
      file.prepare(text).all(),
    );

    const verdict = file.prepare('pragma quick_check(1)').all()[0]?.quick_check;
    if (verdict !== 'ok') throw new Error(`it is damaged (${verdict})`);
    return finding('Database', 'ok', `${path} is sound.`);
  } finally {
    file.close();
  }
}

async function examinePostgres(config: Config): Promise<Finding> {
  const { openPostgres } = await import('../../db/postgres.ts');
  const backend = await openPostgres(config.database, { clock: systemClock, log: QUIET_LOG });
  try {
    const query: Query = async (text) =>
      (await sql.raw<Record<string, unknown>>(text).execute(backend.sql)).rows;
    const tables = await checkFormat(
      'The database',
      'select tablename as name from pg_tables where schemaname = current_schema()',
      query,
    );

    const [folder] = tables.includes('settings')
      ? await query(`select value from settings where name = '${FOLDER_SETTING}'`)
      : [];
    if (folder) checkFolderId(config, JSON.parse(String(folder.value)));
    return finding('Database', 'ok', 'PostgreSQL answers.');
  } finally {
    await backend.close();
  }
}

/** Returns the names of the tables. */
async function checkFormat(label: string, listTables: string, query: Query): Promise<string[]> {
  const tables = (await query(listTables)).map(({ name }) => String(name));
  const [newest] = tables.includes('retinueMigrations')
    ? await query('select max(version) as version from "retinueMigrations"')
    : [];
  checkOwnership(label, tables, Number(newest?.version ?? 0));
  return tables;
}
