import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runProgram } from '../../src/process/run-program.ts';
import { Supervisor } from '../../src/process/supervisor.ts';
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
