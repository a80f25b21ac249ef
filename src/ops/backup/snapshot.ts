import { existsSync } from 'node:fs';
import { systemClock } from '../../base/clock.ts';
import { Fault, messageOf } from '../../base/errors.ts';
import type { Logger } from '../../base/logger.ts';
import { durableTables, insertRows, ROWS_AT_ONCE, type Row } from '../../db/copy.ts';
import type { Database, Tx } from '../../db/database.ts';
import { FORMAT_VERSION } from '../../db/migrate.ts';
import { isPostgresUrl, openDatabase } from '../../db/open.ts';
import { openSqliteFile } from '../../db/sqlite-file.ts';
import { KEEPER_OF_DATA } from '../../harness/capabilities.ts';
import { FEATURES } from '../../server/features.ts';
import { FOLDER_SETTING } from '../../server/shared-folder.ts';

// A snapshot is a SQLite file, whichever database it is of. So the ordinary migrations bring an old one up to date.

async function using<Result>(
  location: string,
  log: Logger,
  work: (db: Database) => Promise<Result>,
): Promise<Result> {
  const db = await openDatabase(location, { clock: systemClock, log, owners: FEATURES });
  return work(db).finally(() => db.close());
}

export function requireDatabase(location: string): void {
  if (isPostgresUrl(location) || existsSync(location)) return;
  throw new Fault(
    'not-found',
    'no_database',
    `There is no database at ${location}. Correct --dir or --database.`,
  );
}

/** The database as it is at one moment, while its servers run on. */
export async function takeSnapshot(location: string, path: string, log: Logger): Promise<void> {
  if (isPostgresUrl(location)) return using(path, log, (snapshot) => copyFromPostgres(location, snapshot));

  const file = openSqliteFile(location, { readOnly: true });
  try {
    file.exec('pragma busy_timeout = 10000');
    file.prepare('vacuum into ?').run(path);
  } finally {
    file.close();
  }
}

async function copyFromPostgres(url: string, snapshot: Database): Promise<void> {
  const [{ default: pg }, { connectionConfig }] = await Promise.all([
    import('pg'),
    import('../../db/postgres.ts'),
  ]);
  const client = new pg.Client({ ...connectionConfig(url), idle_in_transaction_session_timeout: undefined });
  client.on('error', () => {}); // The query under way fails with it.

  try {
    await client.connect();
    await client.query('begin isolation level repeatable read, read only');
    const { rows } = await client.query<{ version: number }>(
      'select max(version) as version from "retinueMigrations"',
    );
    if (rows[0]?.version !== FORMAT_VERSION) {
      throw new Error('another version of Retinue wrote it, so back it up with that one');
    }

    for (const table of durableTables(FEATURES)) {
      await client.query(`declare rest cursor for select * from "${table}"`);
      for (let isDone = false; !isDone; ) {
        const page = await client.query<Row>(`fetch ${10 * ROWS_AT_ONCE} from rest`);
        await snapshot.write((tx) => insertAll(tx, table, page.rows));
        isDone = page.rows.length === 0;
      }
      await client.query('close rest');
    }
  } catch (error) {
    throw new Fault(
      'unavailable',
      'database_unusable',
      `The database cannot be backed up: ${messageOf(error)}.`,
      { cause: error },
    );
  } finally {
    await client.end();
  }
}

/** Checks a snapshot and brings it up to date, dropping what held only where it was taken. */
export function readySnapshot(path: string, log: Logger): Promise<void> {
  return using(path, log, (snapshot) =>
    snapshot.write(async (tx) => {
      // A graph's threads are in the backup, or on a server of their own. Other conversations are made again from their chats.
      await tx.sql.deleteFrom('conversations').where('account', 'not like', `${KEEPER_OF_DATA} %`).execute();
      await tx.sql.deleteFrom('holds').where('node', '!=', '').execute();
      await tx.sql.deleteFrom('settings').where('name', '=', FOLDER_SETTING).execute();
      await tx.sql.updateTable('turns').set({ node: null }).where('state', '=', 'running').execute();
    }),
  );
}

/** All or nothing, and only into a database that has never been used. */
export async function loadIntoPostgres(path: string, url: string, log: Logger): Promise<void> {
  const file = openSqliteFile(path, { readOnly: true });

  const load = async (tx: Tx): Promise<void> => {
    await tx.lock('users');
    if (await tx.sql.selectFrom('users').select('id').limit(1).executeTakeFirst()) {
      throw new Fault(
        'conflict',
        'database_in_use',
        'That PostgreSQL database already holds a project, and was left as it is. Restore into a new, empty one.',
      );
    }
    for (const table of durableTables(FEATURES)) {
      await insertAll(tx, table, file.prepare(`select * from "${table}"`).iterate());
    }
  };
  await using(url, log, (db) => db.write(load)).finally(() => file.close());
}

async function insertAll(tx: Tx, table: string, rows: Iterable<Row>): Promise<void> {
  const batch: Row[] = [];
  for (const row of rows) if (batch.push(row) === ROWS_AT_ONCE) await insertRows(tx, table, batch.splice(0));
  await insertRows(tx, table, batch);
}
