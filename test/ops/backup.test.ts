import { once } from 'node:events';
import {
  chmodSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
} from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { DAY_MS } from '../../src/base/clock.ts';
import { durableTables } from '../../src/db/copy.ts';
import { FEATURES } from '../../src/server/features.ts';
import { askWith, contentsOf } from '../features/files/support.ts';
import { runCli, spawnCli } from '../support/cli.ts';
import { never, typed } from '../support/cue.ts';
import { describeOnPostgres } from '../support/databases.ts';
import { callTool } from '../support/model.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { testServer } from '../support/server.ts';

const KEPT_MODES = { 'projects/a/notes.md': 0o775, 'projects/a': 0o750 };
const LONG_AGO = new Date('2020-02-03T04:05:06Z');

const flagsFor = (database?: string) => (database ? ['--database', database] : []);

/** Backs up a server that has a chat, a memory, a plan, a file and a turn in progress. */
async function backedUp(database?: string) {
  const server = await testServer({
    database,
    script: (request) =>
      typed(request) === 'stall'
        ? never()
        : (request.toolResults[0] ?? callTool('memory_write', { text: 'Likes tea' })),
  });
  const { api, dir, model } = server;
  const chat = await api.newChat();
  await askWith(api, chat, 'Příliš žluťoučký 🐎', { 'horse.txt': 'As sent' });
  await api.post('agents/helper/plans', { message: 'Check', intervalMs: 30 * DAY_MS });
  writeFiles(server.workspace(), { 'projects/a/notes.md': 'kept' });
  symlinkSync('notes.md', join(server.workspace(), 'projects/a/link'));
  symlinkSync('/usr/bin/python3', join(server.workspace(), 'outside'));
  for (const [path, mode] of Object.entries(KEPT_MODES)) {
    chmodSync(join(server.workspace(), path), mode);
    utimesSync(join(server.workspace(), path), LONG_AGO, LONG_AGO);
  }
  const running = await api.send(await api.newChat(), 'stall');
  await model.request(2);

  const file = join(scratch(), 'backup.tar.gz');
  expect(await runCli(['backup', file, ...flagsFor(database)], { dir })).toMatchObject({ code: 0 });
  return {
    server,
    file,
    chat,
    running,
    messages: await api.messages(chat),
    plans: await api.get('agents/helper/plans'),
  };
}

async function expectRestored(
  { file, chat, running, messages, plans }: Awaited<ReturnType<typeof backedUp>>,
  database?: string,
) {
  const dir = join(scratch(), 'new');
  const restored = await runCli(['restore', file, '--dir', dir, ...flagsFor(database)], { dir: scratch() });
  expect(restored).toMatchObject({ code: 0, stderr: '' });
  expect(readFileSync(join(dir, '.gitignore'), 'utf8')).toMatch(/^\.env$/m);

  const { api, model, workspace } = await testServer({ dir, database, leaseSeconds: 1 });
  expect(await api.messages(chat)).toEqual(messages);
  expect(await contentsOf(api, messages[0])).toEqual({ 'horse.txt': 'As sent' });
  expect(await api.get('agents/helper/plans')).toEqual(plans);
  expect(readFileSync(join(workspace(), 'projects/a/notes.md'), 'utf8')).toBe('kept');
  expect(readlinkSync(join(workspace(), 'projects/a/link'))).toBe('notes.md');
  expect(readlinkSync(join(workspace(), 'outside'))).toBe('/usr/bin/python3');
  for (const [path, kept] of Object.entries(KEPT_MODES)) {
    const { mode, mtime } = statSync(join(workspace(), path));
    expect([mode & 0o777, mtime], path).toEqual([kept, LONG_AGO]);
  }

  await api.post(`turns/${running}/cancel`);
  await api.ask(chat, 'Again');
  expect(model.requests.at(-1)?.prompt).toContain('Likes tea');
}

test('a backup taken while the server runs restores whole, and is private', async () => {
  const backup = await backedUp();

  expect(statSync(backup.file).mode & 0o777).toBe(0o600);
  await expectRestored(backup);
});

test('a backup that is interrupted leaves nothing behind', async () => {
  const silent = createServer().listen(0, '127.0.0.1');
  await once(silent, 'listening');
  onTestFinished(() => void silent.close());
  const database = `postgres://retinue@127.0.0.1:${(silent.address() as AddressInfo).port}/retinue`;

  const folder = scratch();
  const backup = spawnCli(['backup', join(folder, 'backup.tar.gz'), ...flagsFor(database)], {
    dir: scratch(),
  });
  const [socket] = await once(silent, 'connection');
  socket.on('error', () => {}).resume();
  expect(readdirSync(folder)).toHaveLength(1);

  expect(await backup.kill('SIGINT')).toMatchObject({ code: 130 });
  expect(readdirSync(folder)).toEqual([]);
});

test('a file whose name could not be restored is left out with a warning', async () => {
  const { server } = await backedUp();
  const [file, dir] = [join(scratch(), 'backup.tar.gz'), scratch()];
  writeFiles(server.workspace(), { '..\\out.txt': 'odd', 'a\\b..txt': 'fine' });

  expect((await runCli(['backup', file], { dir: server.dir })).stderr).toMatch(
    /out\.txt has a name.*left out/,
  );
  expect(await runCli(['restore', file], { dir })).toMatchObject({ code: 0 });
  expect(readFileSync(join(server.workspace().replace(server.dir, dir), 'a\\b..txt'), 'utf8')).toBe('fine');
});

test('restore overwrites nothing unasked, deletes nothing even then, and refuses a damaged file', async () => {
  const { server, file } = await backedUp();
  const { dir } = server;
  const complaint = async (...args: string[]) => (await runCli(args, { dir })).stderr;

  expect(await complaint('backup', file)).toContain('exists already');
  expect(await complaint('restore', file, '--force')).toContain('A server is running');
  await server.stop();
  writeFiles(dir, { 'agents/newer.book': 'Newer' });
  expect(await complaint('restore', file)).toMatch(/exists already, and nothing was restored.*--force/);

  const { stdout } = await runCli(['restore', file, '--force'], { dir });
  expect(readdirSync(join(dir, 'agents'))).toEqual(['helper.book']);
  expect(readFileSync(join(stdout.match(/now in (.*)/)?.[1] ?? '', 'agents/newer.book'), 'utf8')).toBe(
    'Newer',
  );

  truncateSync(file, statSync(file).size - 200);
  for (const bad of [file, join(dir, 'agents/helper.book'), 'missing.tar.gz']) {
    expect(await complaint('restore', bad, '--force')).toContain('cannot be read as a Retinue backup');
  }
  expect(readdirSync(join(dir, 'agents'))).toEqual(['helper.book']);
});

describeOnPostgres('A backup', (postgres) => {
  test('moves a project from SQLite to an empty PostgreSQL database, and to no other', async () => {
    const [backup, database] = [await backedUp(), await postgres().createDatabase({ isEmpty: true })];
    await expectRestored(backup, database);

    expect(
      (await runCli(['restore', backup.file, '--database', database], { dir: scratch() })).stderr,
    ).toContain('already holds a project');
  });

  test('moves a project from PostgreSQL to SQLite', async () => {
    await expectRestored(await backedUp(await postgres().createDatabase()));
  });

  test('of a project on PostgreSQL is never taken from SQLite, nor restored under its server', async () => {
    const { server, file } = await backedUp(await postgres().createDatabase());
    const complaint = async (...args: string[]) => (await runCli(args, { dir: server.dir })).stderr;

    expect(await complaint('backup', 'other.tar.gz')).toContain('This project is on PostgreSQL');
    expect(await complaint('restore', file, '--force')).toContain('A server is running');
    await server.stop();
    expect(await complaint('status')).toContain('This project is on PostgreSQL');
  });

  test('covers every table that is not rebuilt', async () => {
    const { core } = await testServer({ database: await postgres().createDatabase() });
    const { rows } = await sql<{
      name: string;
    }>`select tablename as name from pg_tables where schemaname = 'public'`.execute(core.db.sql);

    const durable = rows
      .map(({ name }) => name)
      .filter((name) => !/^(knowledge|search|conversations$|(retinue|feature)Migrations$)/.test(name));
    expect(durable.sort()).toEqual(durableTables(FEATURES).sort());
  });
});
