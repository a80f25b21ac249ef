import { join } from 'node:path';
import { afterAll, beforeAll, describe } from 'vitest';
import { describeWith } from './needs.ts';
import { POSTGRES, startPostgres } from './postgres.ts';
import { scratch } from './scratch.ts';

/** Runs a suite against a real PostgreSQL, which lasts for the suite. */
export function describeOnPostgres(
  name: string,
  body: (postgres: () => Awaited<ReturnType<typeof startPostgres>>) => void,
) {
  describeWith(name, POSTGRES, () => {
    let server: Awaited<ReturnType<typeof startPostgres>>;
    beforeAll(async () => {
      server = await startPostgres();
    });
    afterAll(() => server?.stop());
    body(() => server);
  });
}

/** Runs a suite on SQLite and on PostgreSQL. `newDatabase` gives a value for the `database` option. */
export function describeOnBoth(name: string, body: (newDatabase: () => Promise<string>) => void) {
  describe(`${name}, on SQLite`, () => body(async () => join(scratch(), 'test.sqlite')));
  describeOnPostgres(`${name}, on PostgreSQL`, (postgres) => body(() => postgres().createDatabase()));
}
