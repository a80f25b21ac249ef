import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runProgram } from '../../src/process/run-program.ts';
import { type Confinement, confine, probeSandbox } from '../../src/process/sandbox.ts';
import { Supervisor } from '../../src/process/supervisor.ts';
import { ProcessTree } from '../../src/process/tree.ts';
import { describeWith } from '../support/needs.ts';
import { bubblewrap } from '../support/sandbox.ts';
import { bareEnvironment, scratch, writeFiles } from '../support/scratch.ts';

function supervised() {
  const supervisor = new Supervisor();
  onTestFinished(async () => void (await supervisor.stop()));
  return supervisor;
}

/** A project with dummy secrets, in a home with more. */
function setUp() {
  const env = bareEnvironment();
  const project = join(env.HOME, 'my project');
  const workspace = join(project, '.retinue/agents/one');
  writeFiles(env.HOME, { '.ssh/key': 'SECRET' });
  writeFiles(project, {
    '.env': 'SECRET',
    'agents/one.book': 'SECRET',
    'agents/facts.txt': 'A fact.',
    '.retinue/retinue.sqlite': 'SECRET',
    '.retinue/agents/two/MEMORY.md': 'SECRET',
    '.retinue/agents/one/mine.txt': 'Mine.',
  });

  const supervisor = supervised();
  const launch = (command: string, args: string[], more: Partial<Confinement> = {}) =>
    confine(
      { command, args, cwd: workspace, env },
      { writable: [workspace], readable: [], hidden: [project], ...more },
    );
  async function run(...launched: Parameters<typeof launch>) {
    const { stdout, stderr } = await runProgram(supervisor, launch(...launched), { timeoutMs: 60_000 });
    return stdout + stderr;
  }
  const shell = (script: string, more?: Partial<Confinement>) => run('/bin/sh', ['-c', script], more);
  return { env, project, workspace, supervisor, launch, run, shell };
}

test('the probe says what to do where bubblewrap is missing or refused', async () => {
  const refusing = scratch({ bwrap: '#!/bin/sh\necho "bwrap: No permissions" >&2; exit 1' });
  const isLinux = process.platform === 'linux';

  expect(await probeSandbox(supervised(), { PATH: scratch() })).toEqual({
    works: false,
    reason: expect.stringMatching(isLinux ? /apt install bubblewrap/ : /needs Linux/),
  });
  expect(await probeSandbox(supervised(), { PATH: refusing })).toEqual({
    works: false,
    reason: expect.stringMatching(isLinux ? /No permissions.*user namespaces/ : /needs Linux/),
  });
});

describeWith('the sandbox', bubblewrap, () => {
  test('is found to work', async () => {
    expect(await probeSandbox(supervised(), bareEnvironment())).toEqual({ works: true });
  });

  test('shows nothing of the project or the home but the workspace and what is named', async () => {
    const { env, project, shell } = setUp();
    const readable = [join(project, 'agents/facts.txt'), join(project, 'gone.txt')];

    const seen = await shell(`grep -rh -e SECRET -e Mine -e 'A fact' '${env.HOME}' ~`, { readable });
    expect(seen.trim().split('\n').sort()).toEqual(['A fact.', 'Mine.']);
  });

  test('hides the project even inside a folder that is readable, or on the PATH', async () => {
    const { env, project, shell } = setUp();
    env.PATH += `:${project}:${project}/agents:${env.HOME}`;

    expect(await shell(`grep -rh SECRET '${env.HOME}'`)).toBe('');
    expect(await shell(`grep -rl SECRET '${env.HOME}'`, { readable: [env.HOME] })).toBe(
      `${env.HOME}/.ssh/key\n`,
    );
  });

  test('hides a project that is reached through a link, and a single file', async () => {
    const { env, project, shell } = setUp();
    const link = join(env.HOME, 'link');
    symlinkSync(project, link);

    const confinement = { readable: [env.HOME], hidden: [link, join(env.HOME, '.ssh/key')] };
    const seen = await shell(
      `cat mine.txt '${link}/.env' '${project}/.env' '${env.HOME}/.ssh/key'`,
      confinement,
    );
    expect(seen).toContain('Mine.');
    expect(seen).not.toContain('SECRET');
  });

  test('lets writes last only in the workspace', async () => {
    const { project, workspace, shell } = setUp();
    const readable = [join(project, 'agents')];

    const said = await shell('touch made /tmp/made ~/made ../made ../../../agents/made /usr/made /made', {
      readable,
    });
    expect(said.match(/Read-only file system/g)).toHaveLength(4);
    expect(existsSync(join(workspace, 'made'))).toBe(true);
  });

  test('opens nothing for a link that an agent left in its workspace, or in one that is lent', async () => {
    const { project, workspace, shell } = setUp();
    const readable = [join(workspace, 'projects'), join(workspace, '../two/projects')];
    for (const link of readable) symlinkSync(project, link);

    const seen = await shell('cat mine.txt projects/.env', { readable });
    expect(seen).toMatch(/^Mine\..*No such file/);
  });

  test('finds the packages and the Node of a program that is installed inside the project', async () => {
    const { project, run } = setUp();
    writeFiles(join(project, 'node_modules'), {
      'tool/cli.js':
        "#!/usr/bin/env node\nconsole.log(require('helper'), require('fs').existsSync('../../../.env'));",
      'helper/index.js': "module.exports = 'helped';",
    });
    mkdirSync(join(project, 'bin'));
    symlinkSync('../node_modules/tool/cli.js', join(project, 'bin/tool'));

    expect(await run(join(project, 'bin/tool'), [])).toBe('helped false\n');
  });

  test('gives a program that is stopped the time to save its work', async () => {
    const { supervisor, launch, workspace } = setUp();
    const script = 'trap "sleep 0.1; : > saved; exit" TERM; echo up; read _';
    const child = supervisor.spawn(launch('/bin/sh', ['-c', script]));
    await new Promise((resolve) => child.stdout.once('data', resolve));

    await child.stop(60_000);
    expect(existsSync(join(workspace, 'saved'))).toBe(true);
  });

  test('has no terminal, since it shares no session with the server', async () => {
    const { supervisor, launch } = setUp();
    const child = supervisor.spawn(launch('/bin/sh', ['-c', 'echo up; read _']));
    await new Promise((resolve) => child.stdout.once('data', resolve));

    for (const pid of new ProcessTree(supervisor.id).members()) {
      const [, , , session, terminal] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
      expect([Number(session), terminal]).toEqual([child.pid, '0']);
    }
    expect.assertions(3);
  });

  test('leaves no process, not even one that shed its session and its environment', async () => {
    const { supervisor, launch } = setUp();
    const tree = new ProcessTree(supervisor.id);
    // It holds no pipe of ours, and so much memory that it is slow to die.
    const daemon = `const held = Buffer.alloc(3e8, 1); fs.writeSync(1, 'up'); fs.closeSync(1); setInterval(() => held, 1000)`;
    const script = '(setsid env -i "$0" -e "$1" 2>/dev/null &); read _';
    const child = supervisor.spawn(launch('/bin/sh', ['-c', script, process.execPath, daemon]));
    await new Promise((resolve) => child.stdout.once('data', resolve));
    expect(tree.members().length).toBeGreaterThan(3);

    child.stdin.end();
    await child.ended;
    expect(tree.members()).toEqual([]);
  });
});
