import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readProcessTable } from '../../../src/process/process-table.ts';
import { spawnServer } from '../../support/cli.ts';
import { never, saying, typed } from '../../support/cue.ts';
import { mockModel } from '../../support/model.ts';
import { commandAgent, living, pidsIn, START_TOOL } from '../../support/processes.ts';
import { scratch } from '../../support/scratch.ts';
import { HELPER } from '../../support/server.ts';

const API = ['--harness', 'api', '--model', 'mock'];
const BY_MARK_ALONE = ['--no-process-namespace'];

test.each(['SIGTERM', 'SIGKILL'] as const)(
  'ten messages to a slow agent survive %s, in order and once each',
  async (signal) => {
    const model = await mockModel((request) =>
      typed(request) === '3' ? saying(request, 'Half') : `re ${typed(request)}`,
    );
    const where = { dir: scratch(HELPER), env: model.env };
    const first = await spawnServer(where, API);
    const chat = await first.api.newChat();

    const numbers = Array.from({ length: 10 }, (_, index) => String(index));
    const turns = [];
    for (const text of numbers) turns.push(await first.api.send(chat, text));
    await model.request(3);
    await first.kill(signal);

    model.script = (request) => `re ${typed(request)}`;
    const { api } = await spawnServer(where, API);
    await api.ended(turns[9]);

    expect(await api.texts(chat, 'agent')).toEqual(numbers.map((text) => `re ${text}`));
    expect(await api.turn(turns[3])).toMatchObject({ attempts: signal === 'SIGKILL' ? 2 : 1 });
    expect(model.requests[4]?.prompt).toContain('was cut off');
  },
);

test('a turn that kills the server fails at the attempt limit, and those beside it are answered', async () => {
  const model = await mockModel(never);
  const where = { dir: scratch(HELPER), env: model.env };
  let server = await spawnServer(where, API);
  const turns = [];
  for (const text of ['bystander', 'poison', 'bystander']) {
    turns.push(await server.api.send(await server.api.newChat(), text));
  }

  // Twice all three go down together. On their last attempts, only the poison does.
  const poisonings = () => model.requests.filter((request) => typed(request) === 'poison').length;
  for (const round of [1, 2, 3]) {
    await expect.poll(poisonings).toBe(round);
    if (round < 3) await model.request(3 * round - 1);
    await server.kill('SIGKILL');

    if (round === 2) model.script = (request) => (typed(request) === 'poison' ? never() : 'fine');
    server = await spawnServer(where, API);
  }

  const ended = await Promise.all(turns.map((turn) => server.api.ended(turn)));
  expect(ended).toMatchObject([
    { state: 'answered' },
    { state: 'failed', attempts: 3, error: { code: 'interrupted' } },
    { state: 'answered' },
  ]);
});

async function serverWithRunningTool() {
  const script = `
    if (fs.existsSync('pids')) {
      const isAlive = (pid) => { try { return !/\\) Z /.test(fs.readFileSync('/proc/' + pid + '/stat', 'utf8')); } catch { return false; } };
      console.log('still alive: ' + fs.readFileSync('pids', 'utf8').trim().split(' ').filter(isAlive).length);
    } else { ${START_TOOL} }`;
  const dir = scratch(commandAgent(script, 'META ID helper'));
  const server = await spawnServer({ dir }, BY_MARK_ALONE);
  const chat = await server.api.newChat();
  await server.api.send(chat, 'go');
  return { dir, server, chat, pids: await pidsIn(join(dir, '.retinue/agents/helper/pids'), 2) };
}

test('after kill -9 of the server, the watchdog ends the harness and its tools', async () => {
  const { server, pids } = await serverWithRunningTool();
  await server.kill('SIGKILL');

  await expect.poll(() => living(pids)).toEqual([]);
});

test('if the watchdog died too, they are gone before the turn is tried again', async () => {
  const { dir, server, chat, pids } = await serverWithRunningTool();
  const watchdog = readProcessTable().find(
    ({ pid, parentPid }) => parentPid === server.child.pid && !pids.includes(pid),
  );
  process.kill(watchdog?.pid ?? expect.fail('There is no watchdog'), 'SIGKILL');
  await server.kill('SIGKILL');
  expect(living(pids)).toHaveLength(2);

  const { api } = await spawnServer({ dir }, BY_MARK_ALONE);
  await expect.poll(() => api.texts(chat, 'agent')).toEqual(['still alive: 0\n']);
});
