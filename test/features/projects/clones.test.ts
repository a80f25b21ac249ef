import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MINUTE_MS } from '../../../src/base/clock.ts';
import { findProgram } from '../../../src/process/find-program.ts';
import { runCli } from '../../support/cli.ts';
import { ManualClock } from '../../support/clock.ts';
import { site } from '../../support/documents.ts';
import { describeWith } from '../../support/needs.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';

const GIT = { isMet: !!findProgram('git', process.env), remedy: 'git is missing; install it.' };

function git(cwd: string, ...args: string[]) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  return execFileSync('git', [...identity, ...args], {
    cwd,
    env: { PATH: process.env.PATH },
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();
}

function commit(dir: string, files: Record<string, string>) {
  writeFiles(dir, files);
  git(dir, 'add', '.');
  git(dir, 'commit', '--quiet', '--message', 'Change');
  return git(dir, 'rev-parse', 'HEAD');
}

async function setUp(files: Record<string, string> = { 'AGENTS.md': 'Indent with tabs.' }) {
  const outer = scratch({ 'home/agents/helper.book': 'Helper\nUSE PROJECT ../../app\n', 'app/README': '' });
  const app = join(outer, 'app');
  git(app, 'init', '--quiet', '--initial-branch', 'main');
  commit(app, files);

  const server = await testServer({ dir: join(outer, 'home') });
  const { api, model } = server;
  const plan = await api.post('agents/helper/plans', { message: 'Work', intervalMs: 86_400_000 });
  const heard = () => JSON.stringify(model.requests.at(-1)?.body.messages);

  return {
    ...server,
    app,
    heard,
    clone: join(server.workspace(), 'projects/app'),
    chat: async () => api.ask(await api.newChat(), 'Hello'),
    wake: async () => api.until((await api.post(`plans/${plan.id}/run`)).turnId, { state: 'answered' }),
  };
}

const fingerprintOf = (dir: string) =>
  readdirSync(dir, { recursive: true, encoding: 'utf8' }).map((path) => {
    const { mtimeMs, nlink } = statSync(join(dir, path));
    return [path, mtimeMs, nlink];
  });

describeWith('USE PROJECT', GIT, () => {
  test("clones on first use, passes on AGENTS.md, and never touches the user's checkout", async () => {
    const { app, clone, chat, wake, model } = await setUp();
    writeFiles(app, { 'draft.txt': 'not committed' });
    const before = fingerprintOf(app);

    await chat();
    await wake();
    expect(model.requests[0]?.system).toContain('Indent with tabs.');
    expect(readdirSync(clone).sort()).toEqual(['.git', 'AGENTS.md', 'README']);
    expect(() => git(clone, 'push', '--quiet', 'origin', 'main:pushed')).toThrow('commit-on-a-branch');
    expect(fingerprintOf(app)).toEqual(before);
  });

  test("fetches before a wake-up, keeps the agent's work, and runs nothing that the clone configures", async () => {
    const { app, clone, chat, wake, dir } = await setUp();
    await chat();
    const own = commit(clone, { 'work.txt': 'mine' });

    const [config, ran] = [join(clone, '.git/config'), join(dir, 'ran')];
    const hook = `#!/bin/sh\ntouch ${ran}\n`;
    const clean = readFileSync(config, 'utf8');
    writeFiles(clone, {
      '.git/hooks/reference-transaction': hook,
      '.git/spy': hook,
      '.git/config': `${clean}[core]\nfsmonitor = ${clone}/.git/spy\n[remote "origin"]\nuploadpack = ${clone}/.git/spy\n`,
    });

    const first = commit(app, { 'new.txt': 'news' });
    git(app, 'branch', 'topic');
    git(app, 'tag', '--annotate', 'v1', '--message', 'One');
    await wake();
    git(app, 'branch', '--move', 'topic', 'topic/renamed');
    const second = commit(app, { 'new.txt': 'more news' });
    await wake();
    expect(existsSync(ran)).toBe(false);

    writeFiles(clone, { '.git/config': clean });
    const ids = git(clone, 'rev-parse', 'HEAD', 'origin/main', 'origin/topic/renamed', 'v1^{}');
    expect(ids.split('\n')).toEqual([own, second, first, first]);
    expect(git(clone, 'show', 'origin/main:new.txt')).toBe('more news');
    expect(git(clone, 'fsck', '--no-dangling', '--no-progress')).toBe('');
  });

  test('follows branches and tags that are deleted, or replaced by the folder that they were in', async () => {
    const { app, clone, chat, wake } = await setUp();
    git(app, 'branch', 'old');
    git(app, 'tag', '--annotate', 'v0', '--message', 'Nought');
    await chat();
    git(app, 'branch', 'release/1');
    await wake();

    git(app, 'branch', '--delete', 'old', 'release/1');
    git(app, 'tag', '--delete', 'v0');
    git(app, 'branch', 'release');
    await wake();

    expect(git(clone, 'for-each-ref', '--format=%(refname)').split('\n')).toEqual([
      'refs/heads/main',
      'refs/remotes/origin/HEAD',
      'refs/remotes/origin/main',
      'refs/remotes/origin/release',
    ]);
  });

  test('catches up after an older backup is restored', async () => {
    const { app, clone, chat, wake, dir, stop, start } = await setUp();
    const file = join(scratch(), 'backup.tar.gz');
    await chat();
    await runCli(['backup', file], { dir });
    const newest = commit(app, { 'new.txt': 'news' });
    await wake();

    await stop();
    expect(await runCli(['restore', file, '--force'], { dir })).toMatchObject({ code: 0 });
    await start();
    await wake();

    expect(git(clone, 'rev-parse', 'origin/main')).toBe(newest);
    expect(git(clone, 'fsck', '--no-dangling', '--no-progress')).toBe('');
  });

  test('goes on without a repository that is gone, and says so; clones again if the clone is', async () => {
    const { app, clone, chat, wake, heard, logs } = await setUp();
    await chat();
    rmSync(clone, { recursive: true });
    await chat();
    expect(existsSync(join(clone, 'README'))).toBe(true);

    rmSync(app, { recursive: true });
    await wake();
    expect(heard()).toContain('projects/app could not be fetched');
    expect(logs.find(({ level }) => level === 'warn')?.text).toContain(
      'does not appear to be a git repository',
    );
  });

  test("does not take a remote that hangs for the harness's silence", async () => {
    let hangUp: (() => void) | undefined;
    const url = await site((_, response) => {
      hangUp = () => response.writeHead(500).end();
    });
    const clock = new ManualClock();
    const files = { 'agents/helper.book': `Helper\nUSE PROJECT ${url}/app.git\n` };
    const { api, model } = await testServer({ clock, files });
    const turn = await api.send(await api.newChat(), 'Hello');

    await expect.poll(() => hangUp).toBeDefined();
    clock.advance(10 * MINUTE_MS);
    hangUp?.();
    await api.until(turn, { state: 'answered', attempts: 1 });
    expect(JSON.stringify(model.requests[0]?.body)).toContain('projects/app could not be fetched');
  });

  test('falls back on CLAUDE.md, and follows no link', async () => {
    const { clone, chat, heard, dir } = await setUp({ 'CLAUDE.md': '\uFEFFUse spaces.' });
    await chat();
    writeFiles(dir, { 'private.txt': 'not for the agent' });
    symlinkSync(join(dir, 'private.txt'), join(clone, 'AGENTS.md'));

    await chat();
    expect(heard()).toContain('Use spaces.');
    expect(heard()).not.toContain('not for the agent');
  });
});
