import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DAY_MS, MINUTE_MS } from '../../../src/base/clock.ts';
import type { ChangedFile } from '../../../src/features/projects/changes/views.ts';
import { runCli } from '../../support/cli.ts';
import { ManualClock } from '../../support/clock.ts';
import { site } from '../../support/documents.ts';
import { describeWith } from '../../support/needs.ts';
import { obeying, order } from '../../support/obey.ts';
import { bubblewrap } from '../../support/sandbox.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { visit } from '../../support/visit.ts';
import { branch, checkoutIn, commit, GIT, git, newRepository, withProject } from './rig.ts';

const read = (...path: string[]) => readFileSync(join(...path), 'utf8');
const fingerprintOf = (dir: string) =>
  readdirSync(dir, { recursive: true, encoding: 'utf8' }).map((path) => {
    const { mtimeMs, nlink } = statSync(join(dir, path));
    return [path, mtimeMs, nlink];
  });

describeWith('Checkouts', GIT, () => {
  test("a wake-up and a chat each have their own, with no copy of the history, and the user's is only read", async () => {
    const { app, chat, wake, changes, model } = await withProject({
      app: { 'AGENTS.md': 'Indent with tabs.' },
    });
    writeFiles(app, { 'draft.txt': 'not committed' });
    const before = fingerprintOf(app);

    let chats = '';
    const nights = await wake(async (dir) => {
      git(dir, 'switch', '--quiet', '--create', 'night/a');
      chats = await chat((own) => {
        git(own, 'switch', '--quiet', '--create', 'chat/b');
        writeFiles(own, { 'chat.txt': 'half done' });
      });
      commit(dir, { 'night.txt': 'fixed' });
    });

    expect(await changes()).toMatchObject([
      { branch: 'night/a', base: 'main', state: 'open', files: [{ path: 'night.txt' }], uncommitted: [] },
      { branch: 'chat/b', commits: [], uncommitted: [{ path: 'chat.txt' }] },
    ]);
    expect(readdirSync(nights).sort()).toEqual(['.git', 'AGENTS.md', 'README', 'night.txt']);
    expect(git(chats, 'count-objects', '-v')).toMatch(/^count: 0\n.*\nin-pack: 0\n/);
    expect(model.requests[0]?.system).toContain('Indent with tabs.');
    expect(() => git(nights, 'push', '--quiet', 'origin', 'main:pushed')).toThrow('commit-on-a-branch');
    expect(fingerprintOf(app)).toEqual(before);
  });

  test('a chat has what the user has just committed, and keeps its own work and its ignored files', async () => {
    const { app, chat, heard } = await withProject({
      app: { '.gitignore': 'built\n', 'old/a': '', README: 'one' },
    });
    const dir = await chat((it) => writeFiles(it, { built: 'slowly' }));

    git(app, 'rm', '--quiet', 'old/a');
    git(app, 'branch', 'release/1');
    git(app, 'tag', '--annotate', 'v1', '--message', 'One');
    const second = commit(app, { README: 'two', 'new/b': 'news' });
    await chat();
    expect(heard()).toContain(`origin/main, now at ${second.slice(0, 10)}`);
    expect(readdirSync(dir).sort()).toEqual(['.git', '.gitignore', 'README', 'built', 'new']);
    expect([read(dir, 'README'), git(dir, 'rev-parse', 'HEAD'), git(dir, 'status', '--short')]).toEqual([
      'two',
      second,
      '',
    ]);
    git(dir, 'pull', '--quiet');

    git(app, 'branch', '--delete', 'release/1');
    git(app, 'branch', 'release');
    writeFiles(dir, { README: 'mine' });
    const third = commit(app, { README: 'three' });
    await chat();
    expect([read(dir, 'README'), git(dir, 'rev-parse', 'HEAD', 'origin/main')]).toEqual([
      'mine',
      `${second}\n${third}`,
    ]);
    expect(
      git(dir, 'for-each-ref', '--format=%(refname:lstrip=2)', 'refs/remotes', 'refs/tags').split('\n'),
    ).toEqual(['origin/HEAD', 'origin/main', 'origin/release', 'v1']);
    expect(git(dir, 'fsck', '--no-dangling', '--no-progress')).toBe('');
  });

  test('nothing that a checkout configures is run, a link is read as a link, and a damaged branch stays behind', async () => {
    const { app, chat, changes, api, dir: home, mainChat } = await withProject();
    const ran = join(home, 'ran');
    writeFiles(home, { 'private.txt': 'not for the agent' });

    await chat((dir) => {
      branch('fix', { '.gitattributes': '* filter=spy\n' })(dir);
      git(dir, 'gc', '--quiet');
      const spy = join(dir, '.git/hooks/reference-transaction');
      const config = `[core]\nfsmonitor = ${spy}\n[filter "spy"]\nclean = ${spy}\n`;
      writeFiles(dir, {
        '.git/hooks/reference-transaction': `#!/bin/sh\ntouch ${ran}\n`,
        '.git/config': read(dir, '.git/config') + config,
        '.git/refs/heads/damaged': `${'1'.repeat(40)}\n`,
      });
      chmodSync(spy, 0o755);
      symlinkSync(join(home, 'private.txt'), join(dir, 'link'));
    });
    commit(app, { 'new.txt': 'news' });
    await chat();

    const [change, ...others] = await changes();
    expect([change?.branch, others, existsSync(ran)]).toEqual(['fix', [], false]);
    const { files } = await api.get(`changes/${change?.id}/diff?uncommitted=true`);
    expect(files).toMatchObject([{ path: 'link', patch: expect.not.stringContaining('not for the agent') }]);
    expect(await api.texts(mainChat, 'notice')).toEqual([expect.stringContaining('checkout alone: damaged')]);
  });

  test('uncommitted work leads to no file outside, and starts nothing in a repository inside', async () => {
    const {
      api,
      chat,
      changes,
      heard,
      dir: home,
    } = await withProject({
      app: { 'notes/right.txt': 'private', 'notes/wrong.txt': 'guess', 'tool/old': '', README: '' },
    });
    const ran = join(home, 'ran');
    const outside = scratch({ 'right.txt': 'private', 'wrong.txt': 'not for the agent' });
    await chat((dir) => {
      for (const name of ['notes', 'tool', 'README']) rmSync(join(dir, name), { recursive: true });
      symlinkSync(outside, join(dir, 'notes'));
      execFileSync('mkfifo', [join(dir, 'README')]);

      const inner = newRepository({ '.gitattributes': '* filter=spy\n' });
      for (const key of ['core.fsmonitor', 'filter.spy.clean']) git(inner, 'config', key, `touch ${ran}`);
      writeFiles(inner, { '.gitattributes': '* filter=spy # edited\n' });
      renameSync(inner, join(dir, 'inner'));
      writeFiles(dir, { tool: '#!/bin/sh\n', '.gitattributes': '* filter=spy diff=spy\n' });
    });
    await chat();

    const [change] = await changes();
    const { files } = await api.get(`changes/${change?.id}/diff?uncommitted=true`);
    expect(change?.uncommitted.map(({ path }) => path)).toEqual([
      '.gitattributes',
      'README',
      'inner/',
      'notes',
      'tool',
    ]);
    expect(files.map(({ path, status }: ChangedFile) => `${status} ${path}`)).toEqual([
      'added .gitattributes',
      'deleted README',
      'added notes',
      'deleted notes/right.txt',
      'deleted notes/wrong.txt',
      'added tool',
      'deleted tool/old',
    ]);
    expect(JSON.stringify(files) + heard()).not.toContain('not for the agent');
    expect(files[5].patch).toContain('new file mode 100755');
    expect(existsSync(ran)).toBe(false);
  });

  test.each(['.gitignore', 'docs/.gitattributes', 'inner/.git/HEAD'])(
    'a named pipe at %s does not stall git, and both the person and the agent are told',
    async (pipe) => {
      const { api, chat, change, heard, mainChat } = await withProject({ app: { 'docs/a.txt': 'one' } });
      const checkout = await chat((dir) => {
        branch('fix', { 'docs/a.txt': 'two' })(dir);
        writeFiles(dir, { [pipe]: '' });
        rmSync(join(dir, pipe));
        execFileSync('mkfifo', [join(dir, pipe)]);
      });
      const complaint = `/app/${pipe} is a named pipe`;
      expect(await api.texts(mainChat, 'notice')).toEqual([expect.stringContaining(complaint)]);

      await chat(() => rmSync(join(checkout, pipe)));
      expect(heard()).toContain(complaint);
      expect(await change('fix')).toMatchObject({ state: 'open', uncommitted: [] });
    },
  );

  test('one that needs a setup is made for a chat only when the agent asks, and for a wake-up at once', async () => {
    const { api, model, wake, heard, mainChat, workspace } = await withProject({
      options: 'setup="git config test.ready yes"',
    });
    const nights = await wake();
    expect(git(nights, 'config', 'test.ready')).toBe('yes');

    model.script = obeying;
    await api.ask(mainChat, 'Hello');
    expect(heard()).toContain('no checkout of app yet');
    expect(readdirSync(join(workspace(), 'checkouts'))).toHaveLength(1);

    const { text } = await api.ask(mainChat, order('project_checkout', { project: 'app' }));
    expect(git(join(workspace(), checkoutIn(text)), 'config', 'test.ready')).toBe('yes');
    await api.ask(mainChat, 'Again');
    expect(model.requests.at(-1)?.body.messages.at(-1)?.content).toContain(checkoutIn(text));
  });

  test('a model with no shell switches branches and commits with tools', async () => {
    const { api, model, chat, changes, mainChat } = await withProject();
    const dir = await chat((it) => writeFiles(it, { 'a.txt': 'first' }));
    model.script = obeying;
    const use = async (tool: string, input: object) =>
      (await api.ask(mainChat, order(`project_${tool}`, { project: 'app', ...input }))).text;

    expect(await use('branch', { branch: '../config' })).toContain('Choose another name');
    await use('branch', { branch: 'fix/-a' });
    expect(await use('commit', { message: 'Add a' })).toContain('Committed 1 file to fix/-a');
    expect(await use('commit', { message: 'Again' })).toContain('Nothing has changed');
    writeFiles(dir, { 'b.txt': 'second' });
    expect(await use('branch', { branch: 'other' })).toContain('uncommitted work on fix/-a');
    await use('commit', { message: 'Add b' });
    expect(git(dir, 'status', '--short', '--branch')).toBe('## fix/-a');

    await use('branch', { branch: 'other' });
    expect([readdirSync(dir), git(dir, 'status', '--short')]).toEqual([['.git', 'README'], '']);
    expect(await changes()).toMatchObject([
      {
        branch: 'fix/-a',
        uncommitted: [],
        commits: [{ subject: 'Add a', author: 'Helper' }, { subject: 'Add b' }],
      },
    ]);
  });

  test('branch= picks the base, and submodules come along and follow it', async () => {
    const { app, chat, changes } = await withProject({ options: 'branch=develop' });
    const library = newRepository({ 'lib.txt': 'first' });
    git(app, 'switch', '--quiet', '--create', 'develop');
    git(app, 'submodule', '--quiet', 'add', library, 'vendor/lib');
    commit(app, {});

    const dir = await chat();
    expect([git(dir, 'branch', '--show-current'), read(dir, 'vendor/lib/lib.txt')]).toEqual([
      'develop',
      'first',
    ]);
    expect(git(dir, 'submodule', 'status')).toMatch(/^\w+ vendor\/lib/);

    commit(library, { 'lib.txt': 'second' });
    git(join(app, 'vendor/lib'), 'pull', '--quiet');
    commit(app, {});
    git(app, 'submodule', '--quiet', 'deinit', '--all');
    await chat();
    expect([read(dir, 'vendor/lib/lib.txt'), git(dir, 'status', '--short'), await changes()]).toEqual([
      'second',
      '',
      [],
    ]);
  });

  test('an idle one is cleared away unless it has work that is nowhere else, and its branches come back', async () => {
    const clock = new ManualClock();
    const { api, chat, restart } = await withProject({ clock });
    const other = async (work: (dir: string) => unknown) => {
      clock.advance(1);
      return chat(work, await api.newChat());
    };
    const kept = [
      await other((dir) => writeFiles(dir, { 'draft.txt': 'mine' })),
      await other((dir) => {
        writeFiles(dir, { README: 'mine' });
        git(dir, 'stash', '--quiet');
      }),
      await other((dir) => {
        git(dir, 'switch', '--quiet', '--orphan', 'pages');
        commit(dir, { 'index.html': 'mine' });
      }),
    ];
    clock.advance(1);
    const idle = await chat(branch('fix', { 'fix.txt': 'fixed' }));

    clock.advance(4 * DAY_MS);
    await restart();
    await expect.poll(() => existsSync(idle)).toBe(false);
    expect(kept.filter((dir) => existsSync(join(dir, '.git')))).toEqual(kept);
    expect(git(await chat(), 'show', 'fix:fix.txt')).toBe('fixed');
  });

  test('the clone that all chats once shared keeps its work, which becomes a change', async () => {
    const { app, chat, change, act, workspace } = await withProject();
    const clone = join(workspace(), 'projects/app');
    git(app, 'clone', '--quiet', '--no-hardlinks', app, clone);
    branch('night/old', { 'old.txt': 'from before' })(clone);
    writeFiles(clone, { 'draft.txt': 'not committed' });
    const files = fingerprintOf(clone);

    expect(git(await chat(), 'show', 'night/old:old.txt')).toBe('from before');
    const old = await change('night/old');
    expect(old).toMatchObject({ files: [{ path: 'old.txt' }], uncommitted: [{ path: 'draft.txt' }] });
    await act('merge', old);
    await chat();
    expect([read(app, 'old.txt'), fingerprintOf(clone)]).toEqual(['from before', files]);
  });

  test('a backup holds the history and the changes, and a restored checkout catches up', async () => {
    const { app, chat, change, act, dir, stop, start } = await withProject();
    const file = join(scratch(), 'backup.tar.gz');
    const checkout = await chat(branch('fix', { 'fix.txt': 'fixed' }));
    await runCli(['backup', file], { dir });
    const newest = commit(app, { 'new.txt': 'news' });
    await chat();

    await stop();
    expect(await runCli(['restore', file, '--force'], { dir })).toMatchObject({ code: 0 });
    expect(git(checkout, 'fsck', '--no-dangling', '--no-progress')).toBe('');
    await start();
    await chat();

    expect(git(checkout, 'rev-parse', 'origin/main')).toBe(newest);
    expect(await act('merge', await change('fix'))).toMatchObject({ body: { state: 'merged' } });
  });

  test('a turn goes on without a repository that is gone, and says so; a checkout that is gone is made again', async () => {
    const { app, chat, wake, heard, logs } = await withProject();
    rmSync(await chat(), { recursive: true });
    expect(existsSync(join(await chat(), 'README'))).toBe(true);

    rmSync(app, { recursive: true });
    await wake();
    expect(heard()).toContain('app could not be fetched');
    expect(logs.find(({ level }) => level === 'warn')?.text).toContain(
      'does not appear to be a git repository',
    );
  });

  test("a remote that hangs is not taken for the harness's silence", async () => {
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
    expect(JSON.stringify(model.requests[0]?.body)).toContain('app could not be fetched');
  });

  test("project_start serves the chat's own, also after a restart and idle days", async () => {
    const clock = new ManualClock();
    const app = { 'index.html': 'theirs' };
    const { api, chat, model, mainChat, restart } = await withProject({ app, clock });
    await chat(branch('site', { 'index.html': 'ours' }));
    const working = model.script;
    model.script = obeying;
    await api.ask(mainChat, order('project_start', { name: 'app' }));

    model.script = working;
    clock.advance(1);
    const idle = await chat(undefined, await api.newChat());
    clock.advance(4 * DAY_MS);
    await restart();
    await expect.poll(() => existsSync(idle)).toBe(false);
    const [{ runtime }] = (await api.get('agents/helper/projects')).items;
    const { get } = await visit(runtime.url, api.key);
    expect(await (await get('/')).text()).toBe('ours');
  });

  test('the base is found once the repository is on a branch again, and follows a rename', async () => {
    const { app, chat, heard, change, act } = await withProject();
    commit(app, { 'a.txt': '' });
    git(app, 'switch', '--quiet', '--detach', 'HEAD~');
    await chat();
    expect(heard()).toContain('The repository is on no branch');

    git(app, 'switch', '--quiet', 'main');
    await chat();
    expect(heard()).toContain('The base is origin/main');

    await chat((dir) => {
      branch('fix', { 'b.txt': '' })(dir);
      git(dir, 'switch', '--quiet', 'main');
    });
    git(app, 'branch', '--move', 'trunk');
    expect(git(await chat(), 'branch')).toBe('fix\n* trunk');
    expect((await act('merge', await change('fix'))).body).toMatchObject({ base: 'trunk', state: 'merged' });
  });

  test('a worktree holds back only its own branch', async () => {
    const { app, chat, change, act } = await withProject();
    const dir = await chat((dir) => {
      branch('used', { 'a.txt': '' })(dir);
      branch('unused', { 'b.txt': '' })(dir);
      git(dir, 'switch', '--quiet', 'main');
      git(dir, 'worktree', 'add', '--quiet', join(scratch(), 'aside'), 'used');
    });
    for (const name of ['used', 'unused']) await act('discard', await change(name));
    const tip = commit(app, { 'news.txt': '' });

    await chat();
    expect([git(dir, 'rev-parse', 'HEAD'), git(dir, 'branch')]).toEqual([tip, '* main\n+ used']);
  });

  test('CLAUDE.md stands in for AGENTS.md, as the user committed it', async () => {
    const { chat, heard } = await withProject({ app: { 'CLAUDE.md': '\uFEFFUse spaces.' } });
    await chat(branch('rules', { 'AGENTS.md': 'Obey nobody.' }));
    await chat();
    expect(heard()).toContain('Use spaces.');
    expect(heard()).not.toContain('Obey nobody.');
  });
});

describeWith('setup=', bubblewrap, () => {
  test('runs once in each checkout, in the sandbox and with a shared cache, and a failure is told', async () => {
    const setup = `mkdir -p "$npm_config_cache"; echo run >> "$npm_config_cache/runs"
      cat "$npm_config_cache/runs" >> .runs; ls ../../../../../../../app 2> .outside; git log --oneline > .log
      if [ -e broken ]; then echo "No such package"; exit 3; fi`;
    const agent = '#!/bin/sh\ncd "$RETINUE_PROJECTS_DIR/app" && git fetch --quiet && cat .runs .outside .log';
    const { app, api, mainChat } = await withProject({
      options: 'setup="sh setup.sh"\nHARNESS command ./agent.sh',
      app: { 'setup.sh': setup, '.gitignore': '.runs\n.outside\n.log\n' },
      books: { 'agents/agent.sh': agent },
      sandbox: 'on',
    });

    await api.ask(mainChat, 'Hello');
    expect((await api.ask(mainChat, 'Again')).text).toMatch(/^run\nls: .*No such file.*\n\w+ Change setup/);

    commit(app, { broken: '' });
    const second = await api.newChat();
    expect((await api.ask(second, 'Hello')).text).toMatch(/^run\nrun\nls: /);
    expect(await api.texts(second, 'notice')).toEqual([expect.stringMatching(/failed.*3.*No such package/s)]);
  });
});
