import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openSqliteFile } from '../../src/db/sqlite-file.ts';
import { runCli } from '../support/cli.ts';
import { describeOnPostgres } from '../support/databases.ts';
import { scratch } from '../support/scratch.ts';
import { HELPER, testServer } from '../support/server.ts';

const KEY = { OPENAI_API_KEY: 'dummy' };

test('with nothing set up, doctor fails with a remedy for each harness, and creates nothing', async () => {
  const dir = scratch(HELPER);
  const { code, stdout } = await runCli(['doctor'], { dir });

  expect(code).toBe(1);
  expect(stdout).toMatch(/^failed +Harness\n.*retinue connect/);
  expect(stdout).toContain('npm install -g @anthropic-ai/claude-code');
  expect(stdout).toContain('OPENAI_API_KEY');
  expect(readdirSync(dir)).toEqual(['agents']);
});

test('doctor names the default and its billing, and what an agent can reach with no sandbox', async () => {
  const dir = scratch({ ...HELPER, '.env': 'OPENAI_API_KEY=dummy\n' });
  chmodSync(join(dir, '.env'), 0o644);
  const { code, stdout } = await runCli(['doctor', '--sandbox', 'off'], { dir });

  expect(code).toBe(0);
  expect(stdout).toMatch(/ok +api\n.*billed by the token.*no HARNESS/);
  expect(stdout).toMatch(/warning +Sandbox\n.*\.env, the database, the books/);
  expect(stdout).toContain('chmod 600 .env');
});

test("doctor fails for a book's missing harness, and only warns of a missing fallback", async () => {
  const dir = scratch({
    'agents/one.book': 'One\n\nGOAL Help.\nHARNESS claude-code\nHARNESS openai-codex\n',
  });
  const { code, stdout } = await runCli(['doctor'], { dir, env: KEY });

  expect(code).toBe(1);
  expect(stdout).toMatch(/failed +claude-code\n/);
  expect(stdout).toMatch(/warning +openai-codex\n/);
});

test('doctor warns of a NOTIFY variable that is not set', async () => {
  const dir = scratch({ 'agents/one.book': 'One\nNOTIFY $SLACK_WEBHOK_URL\n' });
  const { stdout } = await runCli(['doctor'], { dir, env: KEY });

  expect(stdout).toMatch(/warning +NOTIFY\n.*\$SLACK_WEBHOK_URL is not set/);
});

test('doctor fails where --sandbox on cannot be kept', async () => {
  const { code, stdout } = await runCli(['doctor', '--sandbox', 'on'], {
    dir: scratch(HELPER),
    env: { ...KEY, PATH: scratch() },
  });

  expect(code).toBe(1);
  expect(stdout).toMatch(/failed +Sandbox\n.*turns wait/);
});

test('doctor says why a database is unusable, and leaves it as it is', async () => {
  const dir = scratch({
    ...HELPER,
    'noise.sqlite': 'Not a database at all, but long enough to be taken for one.',
  });
  const foreign = openSqliteFile(join(dir, 'shop.sqlite'));
  foreign.exec('create table orders (id integer)');
  foreign.close();
  const bytes = readFileSync(join(dir, 'shop.sqlite'));

  const said = async (database: string) =>
    (await runCli(['doctor', '--database', database], { dir, env: KEY })).stdout;
  expect(await said('shop.sqlite')).toMatch(/failed +Database\n.*another program/);
  expect(await said('noise.sqlite')).toMatch(/failed +Database\n.*not a database/);
  expect(await said('gone/new.sqlite')).toMatch(/failed +Database\n.*no such file/);
  expect(readFileSync(join(dir, 'shop.sqlite'))).toEqual(bytes);
});

describeOnPostgres('for a project on PostgreSQL, doctor', (postgres) => {
  test('fails a forgotten --database and a wrong folder, as start does', async () => {
    const database = await postgres().createDatabase();
    const said = async (dir: string, ...flags: string[]) =>
      (await runCli(['doctor', ...flags], { dir, env: KEY })).stdout;
    const server = await testServer({ database });
    await server.stop();

    expect.soft(await said(server.dir)).toMatch(/failed +Database\n.*is on PostgreSQL/);
    expect
      .soft(await said(scratch(HELPER), '--database', database))
      .toMatch(/failed +Database\n.*not the project folder/);
    expect(await said(server.dir, '--database', database)).toMatch(/ok +Database\n/);
  });
});

test('a running server answers for itself, and its database is sound once it has stopped', async () => {
  const server = await testServer({ files: { ...HELPER, 'agents/bad.book': 'Bad\n\nTIMEOUT whenever\n' } });

  const { items } = await server.api.get('doctor');
  expect(items).toContainEqual({ name: 'api', status: 'ok', message: expect.stringContaining('no HARNESS') });
  expect(items).toContainEqual({
    name: 'Books',
    status: 'failed',
    message: expect.stringContaining('bad.book'),
  });
  expect((await server.api.call('GET', 'doctor', undefined, { authorization: '' })).status).toBe(401);

  expect((await runCli(['doctor'], { dir: server.dir })).stdout).toMatch(/It runs at http.*ok +api\n/s);
  expect(server.model.requests).toEqual([]);

  await server.stop();
  expect((await runCli(['doctor'], { dir: server.dir })).stdout).toContain('retinue.sqlite is sound');
});
