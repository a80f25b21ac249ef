import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { packagePath } from '../../src/base/package.ts';
import { HARNESS_NAMES } from '../../src/book/definition.ts';
import { defineTool } from '../../src/core/runner/ability.ts';
import { runScript } from '../../src/db/migrations/script.ts';
import type { Feature } from '../../src/features/feature.ts';
import { route } from '../../src/http/route.ts';
import { FEATURES } from '../../src/server/features.ts';
import { describeOnBoth } from '../support/databases.ts';
import { obeying, order } from '../support/obey.ts';
import { testServer } from '../support/server.ts';

const stars: Feature = {
  name: 'stars',
  tables: { durable: [], migrations: [(tx) => runScript(tx, 'create table stars (name text)')] },
  open: ({ db }) => ({
    ability: {
      prepare: async () => ({
        tools: [
          defineTool({
            name: 'star',
            description: 'Stars a name.',
            input: z.object({ name: z.string() }),
            run: ({ name }, attempt) =>
              attempt.write((tx) =>
                sql`insert into stars values (${name})`.execute(tx.sql).then(() => 'Starred.'),
              ),
          }),
        ],
      }),
    },
    routes: [
      route({
        method: 'GET',
        path: '/api/v1/stars',
        summary: 'List the stars',
        access: 'member',
        answer: z.unknown(),
        handle: async () => (await sql`select name from stars`.execute(db.sql)).rows,
      }),
    ],
  }),
};

describeOnBoth('A feature with a tool, a route and a table', (newDatabase) => {
  test('needs nothing but its place in the list, also in a database that is already in use', async () => {
    const database = await newDatabase();
    const before = await testServer({ database });
    await before.stop();

    const server = await testServer({
      dir: before.dir,
      database,
      features: [...FEATURES, stars],
      script: obeying,
    });
    await server.api.ask(await server.api.newChat(), order('star', { name: 'Vega' }));
    await server.restart();
    expect(await server.api.get('stars')).toEqual([{ name: 'Vega' }]);
  });
});

const SOURCES = readdirSync(packagePath('src'), { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.ts') && !path.includes('migrations'))
  .map((path) => ({ path, text: readFileSync(join(packagePath('src'), path), 'utf8') }));

/** Each folder that may join another's tables to its own, and why. Even these never write to them. */
const MAY_READ: Record<string, string> = {
  // A turn is locked, ordered and shown through its chat.
  'core/turns': 'core/chats',
  // It is an index of them.
  'features/search': 'core/chats',
};

test("only a table's owner queries it, but for the backup", () => {
  const owners = new Map(
    SOURCES.flatMap(({ path, text }) => {
      const declared = /interface Tables \{\n([\s\S]*?)\n {2}\}/.exec(text)?.[1] ?? '';
      return [...declared.matchAll(/^ {4}(\w+):/gm)].map(([, table]) => [table, dirname(path)]);
    }),
  );
  expect(owners.get('turns')).toBe('core/turns');

  const strangers = SOURCES.filter(({ path }) => !path.startsWith('ops/backup/')).flatMap(({ path, text }) =>
    [...text.matchAll(/\.(selectFrom|\w+Join|insertInto|updateTable|deleteFrom)\(\s*'(\w+)/g)].flatMap(
      ([, verb = '', table]) => {
        const allowed = [dirname(path), /select|Join/.test(verb) && MAY_READ[dirname(path)]];
        return owners.has(table) && !allowed.includes(owners.get(table)) ? `${path}: ${verb} ${table}` : [];
      },
    ),
  );
  expect(strangers).toEqual([]);
});

test("only harness/ and book/ know a harness's name", () => {
  const names = new RegExp(`'(${HARNESS_NAMES.filter((name) => name !== 'command').join('|')})'`);
  const knowing = SOURCES.filter(({ path, text }) => !/^(harness|book)\//.test(path) && names.test(text));
  expect(knowing.map(({ path }) => path)).toEqual([]);
});
