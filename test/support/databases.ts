import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { beforeAll, describe, inject } from 'vitest';
import { systemClock } from '../../src/base/clock.ts';
import { openDatabase } from '../../src/db/open.ts';
import { FEATURES } from '../../src/server/features.ts';
import { silentLogger } from './log.ts';
import { describeWith } from './needs.ts';
import { createCluster, POSTGRES, startPostgres } from './postgres.ts';
import { scratch } from './scratch.ts';

/** Gives a value for the `database` option. Unless it must be empty, it has every table and no rows of a project. */
type NewDatabase = (wanted?: { isEmpty: boolean }) => Promise<string>;

interface SuitePostgres {
  createDatabase: NewDatabase;
  halt(): Promise<void>;
  resume(): Promise<void>;
}

// Migrating takes longer than most tests do. So each worker does it once, and its tests get copies.
let sqliteTemplate: Promise<Buffer> | undefined;
let postgresTemplate: string | undefined;
let cluster: ReturnType<typeof createCluster> | undefined;

async function migrated(location: string) {
  const db = await openDatabase(location, { clock: systemClock, log: silentLogger, owners: FEATURES });
  await db.close();
  return location;
}

export async function writeMigratedSqlite(path: string) {
  sqliteTemplate ??= migrated(join(mkdtempSync(join(inject('runDir'), 'sqlite-')), 'template.sqlite')).then(
    (template) => readFileSync(template),
  );
  writeFileSync(path, await sqliteTemplate);
}

/** Runs a suite against a real PostgreSQL, which runs for that suite alone. */
export function describeOnPostgres(name: string, body: (postgres: () => SuitePostgres) => void) {
  describeWith(name, POSTGRES, () => {
    let server: Awaited<ReturnType<typeof startPostgres>>;
    const made: string[] = [];

    beforeAll(async () => {
      cluster ??= createCluster(inject('runDir'));
      server = await startPostgres({ cluster });
      postgresTemplate ??= basename(await migrated(await server.createDatabase()));

      return async () => {
        try {
          for (const url of made) await server.dropDatabase(basename(url));
        } finally {
          await server.halt();
        }
      };
    });

    const createDatabase: NewDatabase = async (wanted) => {
      const url = await server.createDatabase(wanted?.isEmpty ? undefined : postgresTemplate);
      made.push(url);
      return url;
    };
    body(() => ({ createDatabase, halt: server.halt, resume: server.resume }));
  });
}

/** Runs a suite on SQLite and on PostgreSQL. */
export function describeOnBoth(name: string, body: (newDatabase: NewDatabase) => void) {
  describe(`${name}, on SQLite`, () =>
    body(async (wanted) => {
      const path = join(scratch(), 'test.sqlite');
      if (!wanted?.isEmpty) await writeMigratedSqlite(path);
      return path;
    }));
  describeOnPostgres(`${name}, on PostgreSQL`, (postgres) =>
    body((wanted) => postgres().createDatabase(wanted)),
  );
}
