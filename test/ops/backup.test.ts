import { once } from 'node:events';
import {
  chmodSync,
  existsSync,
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
import { create } from 'tar';
import { expect, onTestFinished, test } from 'vitest';
import { DAY_MS } from '../../src/base/clock.ts';
import { saveConversation } from '../../src/core/chats/conversations.ts';
import { durableTables } from '../../src/db/copy.ts';
import { backUp } from '../../src/ops/backup/backup.ts';
import { resolveConfig } from '../../src/server/config.ts';
import { FEATURES } from '../../src/server/features.ts';
import { askWith, contentsOf } from '../features/files/support.ts';
import { commit, GIT, git, newRepository } from '../features/projects/rig.ts';
import { runCli, spawnCli } from '../support/cli.ts';
import { never, typed } from '../support/cue.ts';
import { describeOnPostgres } from '../support/databases.ts';
import { callTool } from '../support/model.ts';
import { describeWith } from '../support/needs.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { testServer } from '../support/server.ts';

const KEPT_MODES = { 'projects/a/notes.md': 0o775, 'projects/a': 0o750 };
const LONG_AGO = new Date('2020-02-03T04:05:06Z');

const GRAPH = 'langgraph graph.ts:graph (in agents)';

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
  for (const account of [GRAPH, 'codex']) {
    await server.core.db.write((tx) =>
      saveConversation(tx, { chatId: chat, account, id: '1', seenPosition: 1 }),
    );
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

  const { api, core, model, workspace } = await testServer({ dir, database, leaseSeconds: 1 });
  expect(await core.db.sql.selectFrom('conversations').select('account').execute()).toEqual([
    { account: GRAPH },
  ]);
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

/** A backup that waits for good for its database. */
async function stalled(dir: string, file: string) {
  const silent = createServer().listen(0, '127.0.0.1');
  await once(silent, 'listening');
  onTestFinished(() => void silent.close());
  const database = `postgres://retinue@127.0.0.1:${(silent.address() as AddressInfo).port}/retinue`;

  const backup = spawnCli(['backup', file, ...flagsFor(database)], { dir });
  const [socket] = await once(silent, 'connection');
  socket.on('error', () => {}).resume();
  return backup;
}

const stagedIn = (dir: string) =>
  readdirSync(join(dir, '.retinue')).filter((name) => name.startsWith('backing-up-'));

test('a backup that is interrupted leaves nothing behind', async () => {
  const [dir, folder] = [scratch(), scratch()];
  const backup = await stalled(dir, join(folder, 'backup.tar.gz'));
  expect(readdirSync(folder)).toHaveLength(1);

  expect(await backup.kill('SIGINT')).toMatchObject({ code: 130 });
  expect([...readdirSync(folder), ...stagedIn(dir)]).toEqual([]);
});

test('a backup of a folder that is no project makes nothing there', async () => {
  const dir = scratch();

  expect((await runCli(['backup'], { dir })).stderr).toContain('There is no database');
  expect(readdirSync(dir)).toEqual([]);
});

describeWith('A backup, with git', GIT, () => {
  test('is staged in the data folder, and what a killed one leaves is ignored until the next clears it', async () => {
    const { dir } = await testServer();
    const backUpAgain = async () =>
      expect(await runCli(['backup', join(scratch(), 'next.tar.gz')], { dir })).toMatchObject({ code: 0 });
    newRepository({ README: '' }, dir);
    const before = readdirSync(dir);

    const backup = await stalled(dir, 'backup.tar.gz');
    const beside = readdirSync(dir).find((name) => !before.includes(name)) ?? '';
    await backUpAgain();
    expect(readdirSync(join(dir, beside))).toEqual(['.gitignore', 'archive']);
    expect(stagedIn(dir)).toHaveLength(1);

    await backup.kill('SIGKILL');
    expect(git(dir, 'status', '--porcelain')).toBe('');
    await backUpAgain();
    expect([readdirSync(dir), stagedIn(dir)]).toEqual([before, []]);
  });

  test.each(['a commit', 'a commit and gc'])(
    'holds a sound repository despite %s while it is copied',
    async (work) => {
      const server = await testServer();
      const [file, dir] = [join(scratch(), 'backup.tar.gz'), scratch()];
      writeFiles(server.workspace(), { 'app/README': '' });
      const app = newRepository({ README: 'one' }, join(server.workspace(), 'app'));

      // The warning about this name comes when the copy is between `objects` and `refs`, by the alphabet.
      writeFiles(app, { '.git/p\\..': '' });
      let newest = '';
      const warn = () => {
        newest = commit(app, { README: 'two' });
        if (work.endsWith('gc')) git(app, 'gc', '--quiet');
      };
      const config = resolveConfig({ dir: server.dir, options: {}, env: {} });
      await backUp(config, file, { ...server.core.log, warn });

      expect(await runCli(['restore', file], { dir })).toMatchObject({ code: 0 });
      const restored = app.replace(server.dir, dir);
      expect(git(restored, 'fsck', '--no-dangling', '--no-progress')).toBe('');
      expect(git(restored, 'rev-parse', 'main')).toBe(newest);
    },
  );
});

test('a backup restores however well it is compressed', async () => {
  const manifest = JSON.stringify({ format: 1, retinue: '', createdAt: '', links: {} });
  const cwd = scratch({ 'backup.json': manifest, 'retinue.sqlite': '', 'workspaces/disk.img': '' });
  const [file, dir] = [join(scratch(), 'backup.tar.gz'), scratch()];
  truncateSync(join(cwd, 'workspaces/disk.img'), 2 ** 26);
  await create({ file, cwd, gzip: true }, readdirSync(cwd));

  expect(await runCli(['restore', file], { dir })).toMatchObject({ code: 0, stderr: '' });
  expect(existsSync(join(dir, '.retinue/agents/disk.img'))).toBe(true);
});

test("a graph's store is restored, and what other harnesses keep is left out", async () => {
  const { server } = await backedUp();
  const [file, dir] = [join(scratch(), 'backup.tar.gz'), scratch()];
  writeFiles(join(server.dir, '.retinue/state/a'), { 'langgraph/store.json': '{}', 'codex/log': 'Long' });

  await runCli(['backup', file], { dir: server.dir });
  await runCli(['restore', file], { dir });
  expect(readdirSync(join(dir, '.retinue/state/a'), { recursive: true })).toEqual([
    'langgraph',
    'langgraph/store.json',
  ]);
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

  test('moves a project back to SQLite in its own folder, by the steps of the manual', async () => {
    const database = await postgres().createDatabase();
    const { server, chat, messages } = await backedUp(database);
    const { dir } = server;
    await server.stop();

    expect(await runCli(['backup', 'back.tar.gz', '--database', database], { dir })).toMatchObject({
      code: 0,
    });
    expect(await runCli(['restore', 'back.tar.gz', '--force'], { dir })).toMatchObject({ code: 0 });
    expect(await (await testServer({ dir })).api.messages(chat)).toEqual(messages);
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
      .filter((name) => !/^(knowledge|search|(retinue|feature)Migrations$)/.test(name));
    expect(durable.sort()).toEqual(durableTables(FEATURES).sort());
  });
});
