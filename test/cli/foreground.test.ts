import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../src/base/package.ts';
import { withServer } from '../../src/cli/client.ts';
import { readProcessTable } from '../../src/process/process-table.ts';
import { Api } from '../support/api.ts';
import { runCli, spawnCli, spawnServer } from '../support/cli.ts';
import { describeOnPostgres } from '../support/databases.ts';
import { mockModel } from '../support/model.ts';
import { describeWith } from '../support/needs.ts';
import { pidsIn } from '../support/processes.ts';
import { bareEnvironment, scratch } from '../support/scratch.ts';
import { HELPER } from '../support/server.ts';

const STUBBORN = {
  'agents/helper.book': 'Helper\nMETA ID helper\nHARNESS command ./stay.sh\n',
  'agents/stay.sh': "#!/bin/sh\ntrap '' TERM\necho $$ > pid\nsleep 600",
};

const isAlive = (pid: number) => readProcessTable().some((entry) => entry.pid === pid);

async function harnessIn(dir: string) {
  const [pid = 0] = await pidsIn(join(dir, '.retinue/agents/helper/pid'), 1);
  return pid;
}

describe('start, through a pipe', () => {
  test('names the address, the link, the harness with its billing, and what an agent can reach', async () => {
    const { env } = await mockModel();
    const { output, api, kill } = await spawnServer({ dir: scratch(HELPER), env }, ['--model', 'mock']);
    await expect.poll(() => output.stdout).toContain('sandboxed');

    expect(output.stdout.split('\n').filter((line) => !/^\d{4}-/.test(line))).toEqual([
      `Retinue is listening on ${api.url}`,
      expect.stringContaining(`${api.url}/sign-in?token=`),
      expect.stringMatching(/^Harness: api, mock, bill/),
      expect.stringMatching(/^Ceilings: \$5 per turn, \$200 per month, where billed by the token/),
      expect.stringMatching(/^Agents are not sandboxed\. The sandbox is off\. .*\.env/),
      '',
    ]);
    expect((await kill()).code).toBe(0);
  });

  test('says how to mend having no harness, and that the demo is scripted', async () => {
    const [bare, demo] = [
      await spawnServer({ dir: scratch(HELPER) }),
      spawnCli(['start', '--demo', '--port', '0'], { dir: scratch() }),
    ];

    await expect.poll(() => bare.output.stdout).toMatch(/sandboxed.*retinue connect/s);
    await expect.poll(() => demo.output.stdout).toMatch(/replies are scripted.*"Consult a teammate"/s);
  });

  test('exits at once on a second signal, and still leaves nothing behind', async () => {
    const dir = scratch(STUBBORN);
    const { api, child, output, kill } = await spawnServer({ dir });
    await api.send(await api.newChat(), 'Hello');
    const pid = await harnessIn(dir);

    child.stderr.on('data', () => output.stderr.includes('Stopping') && child.kill('SIGTERM'));
    expect((await kill('SIGINT')).code).toBe(143);
    await expect.poll(() => isAlive(pid)).toBe(false);
  });
});

describeOnPostgres('a worker', (postgres) => {
  test('prints no link, finishes its turn after one SIGTERM, and gives it up after a second', async () => {
    const answers: ((reply: string) => void)[] = [];
    const model = await mockModel(() => new Promise((resolve) => answers.push(resolve)));
    const [dir, database] = [scratch(HELPER), await postgres().createDatabase({ isEmpty: true })];
    // With no model of its own, the server leaves every turn to the workers.
    const { api } = await spawnServer({ dir }, ['--database', database]);

    for (const signals of [1, 2]) {
      const flags = ['--database', database, '--model', 'mock', '--sandbox', 'off'];
      const { child, output, ended } = spawnCli(['worker', ...flags], { dir, env: model.env });
      const turnId = await api.send(await api.newChat(), 'Hello');
      await model.request(signals - 1);

      child.kill('SIGTERM');
      await expect.poll(() => output.stderr).toContain('Draining');
      if (signals === 1) answers[0]?.('Done');
      else child.kill('SIGTERM');

      expect(await ended).toMatchObject({ code: 0, stdout: expect.not.stringContaining('Sign in') });
      expect((await api.turn(turnId)).state).toBe(signals === 1 ? 'answered' : 'queued');
    }
  });
});

describe('a private server', () => {
  test('answers a command and is gone when it ends', async () => {
    const dir = scratch(HELPER);
    expect(await runCli(['users'], { dir })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('admin'),
      stderr: '',
    });
    expect(existsSync(join(dir, '.retinue/server.json'))).toBe(false);
  });

  test.for(['SIGINT', 'SIGKILL'] as const)(
    'and its harness are gone after %s of the chat',
    async (signal) => {
      const dir = scratch(STUBBORN);
      const chat = spawnCli(['chat', 'helper', 'Hello'], { dir, env: { RETINUE_SANDBOX: 'off' } });
      const harness = await harnessIn(dir);
      const { pid } = JSON.parse(readFileSync(join(dir, '.retinue/server.json'), 'utf8'));
      expect(pid).not.toBe(chat.child.pid);

      await chat.kill(signal);
      await expect.poll(() => [pid, harness].filter(isAlive)).toEqual([]);
    },
  );

  test('outlasts its own command while another is using it', async () => {
    const model = await mockModel();
    let answer: ((text: string) => void) | undefined;
    model.script = () =>
      new Promise<string>((resolve) => {
        answer = resolve;
      });
    const dir = scratch(HELPER);
    const env = { ...model.env, RETINUE_SANDBOX: 'off', RETINUE_MODEL: 'mock' };
    const owner = spawnCli(['chat', 'helper', 'Hello'], { dir, env });
    await expect.poll(() => answer).toBeDefined();

    const users = await withServer(dir, async (client) => {
      answer?.('Done.');
      await expect
        .poll(() => owner.child.exitCode !== null || owner.output.stderr.includes('Waiting for another'))
        .toBe(true);
      return client.list('/api/v1/users');
    });

    expect(users).toHaveLength(1);
    expect(await owner.ended).toMatchObject({ code: 0, stdout: 'Done.\n' });
    expect(existsSync(join(dir, '.retinue/server.json'))).toBe(false);
  });

  test('is not started in a folder that is no project', async () => {
    const dir = scratch();
    expect(await runCli(['users'], { dir })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('retinue init'),
    });
    expect(readdirSync(dir)).toEqual([]);
  });

  test('that cannot start says why, in one line', async () => {
    const { code, stderr } = await runCli(['users'], {
      dir: scratch(HELPER),
      env: { RETINUE_DATABASE: 'missing/a.sqlite' },
    });
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^retinue: \S+a\.sqlite cannot be used.*\n$/)]);
  });
});

const fullDevice = { isMet: existsSync('/dev/full'), remedy: 'there is no /dev/full; use Linux.' };

describeWith('a server whose output goes to a full disk', fullDevice, () => {
  test('says so once, and serves on', async () => {
    const dir = scratch(HELPER);
    const full = openSync('/dev/full', 'w');
    const args = [packagePath('dist/cli.js'), ...'start --port 0 --sandbox off --model mock'.split(' ')];
    const env = bareEnvironment((await mockModel()).env);
    const server = spawn(process.execPath, args, { cwd: dir, env, stdio: ['ignore', full, 'pipe'] });
    closeSync(full);

    const ended = once(server, 'close');
    onTestFinished(async () => {
      server.kill('SIGKILL');
      await ended;
    });
    let stderr = '';
    server.stderr?.on('data', (text) => {
      stderr += text;
    });

    const info = join(dir, '.retinue/server.json');
    await expect.poll(() => stderr).toContain('ENOSPC');
    await expect.poll(() => existsSync(info)).toBe(true);
    const { url, key } = JSON.parse(readFileSync(info, 'utf8'));
    const api = new Api(url, key);
    expect((await api.ask(await api.newChat(), 'Hello')).text).toBe('OK');
    expect(stderr.match(/ENOSPC/g)).toHaveLength(1);
  });
});
