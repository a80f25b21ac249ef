import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { inProcessNamespace } from '../../src/process/namespace.ts';
import { runProgram } from '../../src/process/run-program.ts';
import { Supervisor } from '../../src/process/supervisor.ts';
import { spawnServer } from '../support/cli.ts';
import { describeWith } from '../support/needs.ts';
import { commandAgent, living, pidsIn } from '../support/processes.ts';
import { bubblewrap } from '../support/sandbox.ts';
import { bareEnvironment, scratch } from '../support/scratch.ts';

/** Like `redis-server --daemonize yes`, it loses our mark, its parent and its group. */
const DAEMON = `env -i PATH="$PATH" setsid sleep 600 >/dev/null 2>&1 & echo $! > pids`;

function supervised(files: Record<string, string> = {}) {
  const [env, cwd] = [bareEnvironment(), scratch(files)];
  const supervisor = new Supervisor(
    undefined,
    inProcessNamespace(() => env),
  );
  onTestFinished(async () => void (await supervisor.stop()));

  const shell = (script: string) => ({ command: 'sh', args: ['-c', script], cwd, env });
  const run = (launch: ReturnType<typeof shell> & { staysOnHost?: boolean }) =>
    runProgram(supervisor, launch, { timeoutMs: 60_000 });
  return { supervisor, cwd, shell, run };
}

describeWith('An unconfined child in a process namespace', bubblewrap, () => {
  test('takes its daemon with it, and is given time to end', async () => {
    const { supervisor, cwd, shell } = supervised();
    const child = supervisor.spawn(shell(`trap 'exit 7' TERM; (${DAEMON}); sleep 600 & wait`));
    child.stdout.resume();
    const pids = await pidsIn(join(cwd, 'pids'), 1);
    expect(living(pids)).toEqual(pids);

    expect(await child.stop()).toEqual([]);
    expect(await child.ended).toMatchObject({ code: 7 });
    expect(living(pids)).toEqual([]);
  });

  test('leaves no daemon after kill -9 of the server', async () => {
    const script = `require('child_process').execSync(${JSON.stringify(DAEMON)}); setInterval(() => {}, 1000);`;
    const dir = scratch(commandAgent(script, 'META ID helper'));
    const { api, kill } = await spawnServer({ dir });
    await api.send(await api.newChat(), 'Go');
    const pids = await pidsIn(join(dir, '.retinue/agents/helper/pids'), 1);
    expect(living(pids)).toEqual(pids);

    await kill('SIGKILL');
    await expect.poll(() => living(pids)).toEqual([]);
  });

  test("keeps its folder and files, can make a sandbox, and sees our processes only if it is the owner's", async () => {
    const { cwd, shell, run } = supervised({ 'a.txt': 'A file' });
    const nested = 'bwrap --unshare-user --unshare-pid --ro-bind / / --proc /proc cat a.txt';
    const look = shell(`pwd; ${nested}; [ -e /proc/${process.pid} ] && echo ' and the server'`);

    expect((await run(look)).stdout).toBe(`${cwd}\nA file`);
    expect((await run({ ...look, staysOnHost: true })).stdout).toBe(`${cwd}\nA file and the server\n`);
  });

  test('that cannot start still says why', async () => {
    const { cwd, shell, run } = supervised({ 'windows.sh': '#!/bin/sh\r\n' });
    const errorOf = async (command: string) => (await run({ ...shell(''), command })).error?.message;

    expect(await errorOf('no-such-program')).toContain('ENOENT');
    expect(await errorOf(join(cwd, 'windows.sh'))).toContain('Windows line ends');
  });
});
