import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runProgram } from '../../src/process/run-program.ts';
import { Supervisor } from '../../src/process/supervisor.ts';
import { ProcessTree } from '../../src/process/tree.ts';
import { living, pidsIn, START_TOOL } from '../support/processes.ts';
import { bareEnvironment, scratch } from '../support/scratch.ts';

function supervised() {
  const supervisor = new Supervisor();
  onTestFinished(async () => void (await supervisor.stop()));

  const launch = (script: string) => ({
    command: process.execPath,
    args: ['-e', script],
    cwd: scratch(),
    env: bareEnvironment(),
  });
  const start = async (script: string) => {
    const launched = launch(script);
    const child = supervisor.spawn(launched);
    child.stdout.resume();
    return { child, pids: await pidsIn(join(launched.cwd, 'pids'), 2) };
  };
  return { supervisor, launch, start };
}

test('stopping a child that ignores SIGTERM kills it and its tool in another session, and spares its sibling', async () => {
  const { start } = supervised();
  const script = `process.on('SIGTERM', () => {}); ${START_TOOL} setInterval(() => {}, 1000);`;
  const [one, other] = [await start(script), await start(script)];

  expect(await one.child.stop(50)).toEqual([]);
  expect(await one.child.ended).toMatchObject({ signal: 'SIGKILL' });
  expect(living(one.pids)).toEqual([]);
  expect(living(other.pids)).toHaveLength(2);
  await other.child.stop(0);
});

test('what a child leaves behind is ended with it', async () => {
  const { child, pids } = await supervised().start(`${START_TOOL} tool.unref();`);

  expect(await child.ended).toMatchObject({ code: 0 });
  expect(living(pids)).toEqual([]);
});

test('a descendant that cleared its environment is found through its parent', async () => {
  const { child, pids } = await supervised().start(
    START_TOOL.replace('detached: true', 'detached: true, env: { PATH: process.env.PATH }'),
  );

  await child.stop();
  expect(living(pids)).toEqual([]);
});

test('a program that cannot start, or prints too much, says so', async () => {
  const { supervisor, launch } = supervised();
  const limits = { timeoutMs: 60_000, maxOutputChars: 10 };

  expect(await runProgram(supervisor, { ...launch(''), command: '/no/such/program' }, limits)).toMatchObject({
    error: { code: 'ENOENT' },
  });
  expect(
    await runProgram(supervisor, launch('setInterval(() => console.log("xxxx"))'), limits),
  ).toMatchObject({ cutOff: 'output', stdout: 'xxxx\nxxxx\n' });
});

test('one that cleared its environment and lost its parent is found by its group', async () => {
  const script = `${START_TOOL.replace('detached: true', 'env: { PATH: process.env.PATH }')} tool.unref();`;
  const { child, pids } = await supervised().start(script);

  await child.ended;
  expect(living(pids)).toEqual([]);
});

test('a daemon that was out of sight when its child ended is gone once the supervisor stops', async () => {
  const { supervisor, launch } = supervised();
  // It shows its mark only when it is told to, as one that is loading its program does a moment later.
  const daemon = 'until [ -e go ]; do sleep 0.02; done; RETINUE_RUN=$0 exec sleep 600';
  const launched = launch(`
    const { PATH, RETINUE_RUN } = process.env;
    const options = { detached: true, stdio: 'ignore', env: { PATH } };
    const daemon = require('child_process').spawn('/bin/sh', ['-c', '${daemon}', RETINUE_RUN], options);
    require('fs').writeFileSync('pids', String(daemon.pid));
    daemon.unref();`);
  const child = supervisor.spawn(launched);
  child.stdout.resume();
  await child.ended;
  const pids = await pidsIn(join(launched.cwd, 'pids'), 1);
  expect(living(pids)).toEqual(pids);

  writeFileSync(join(launched.cwd, 'go'), '');
  const tree = new ProcessTree(supervisor.id);
  await expect.poll(() => living(pids).every((pid) => tree.members().includes(pid))).toBe(true);
  expect(await supervisor.stop()).toEqual([]);
  expect(living(pids)).toEqual([]);
});
