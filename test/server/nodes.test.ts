import { expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../src/base/clock.ts';
import { openDatabase } from '../../src/db/open.ts';
import { runCli, spawnCli } from '../support/cli.ts';
import { ManualClock } from '../support/clock.ts';
import { cue, never, saying, typed } from '../support/cue.ts';
import { describeOnPostgres } from '../support/databases.ts';
import { silentLogger } from '../support/log.ts';
import { callTool, mockModel } from '../support/model.ts';
import { proxyTo } from '../support/proxy.ts';
import { scratch } from '../support/scratch.ts';
import { HELPER, type Setup, testServer } from '../support/server.ts';

const NO_MODEL = { OPENAI_BASE_URL: '', OPENAI_API_KEY: '' };

describeOnPostgres('Several nodes', (postgres) => {
  /** A server that has no harness, so that every turn crosses to a worker. */
  async function cluster(setup: Setup = {}) {
    const database = await postgres().createDatabase();
    const server = await testServer({ database, env: NO_MODEL, ...setup });
    const worker = (more: Setup = {}) =>
      testServer({ database, dir: server.dir, role: 'worker', leaseSeconds: setup.leaseSeconds, ...more });
    return { ...server, database, worker, chat: await server.api.newChat() };
  }

  test('migrate one database safely when they start together', async () => {
    const url = await postgres().createDatabase({ isEmpty: true });
    const opened = await Promise.all(
      [1, 2, 3, 4].map(() => openDatabase(url, { clock: systemClock, log: silentLogger })),
    );

    expect(await Promise.all(opened.map((db) => db.isUsable()))).toEqual([true, true, true, true]);
    await Promise.all(opened.map((db) => db.close()));
  });

  test('leave a turn to the worker that can run it, whose stream and cancel cross over', async () => {
    const { api, chat, worker } = await cluster();
    const long = 'long '.repeat(5000);
    const { model } = await worker({
      script: (request) => (typed(request) === 'stall' ? saying(request, long) : long),
    });

    const turn = await api.send(chat, 'stall');
    await model.request(0);
    const late = await api.follow(`chats/${chat}/events`);
    await expect
      .poll(() =>
        late
          .of('delta')
          .map(({ text }) => text)
          .join(''),
      )
      .toBe(long);

    await api.post(`turns/${turn}/cancel`);
    await model.requests[0]?.closed;
    const reply = await api.ask(chat, 'again');
    await expect.poll(() => late.of('message').at(-1)).toMatchObject({ id: reply.id, text: long });
    expect(await api.turn(reply.turnId)).toMatchObject({ attempt: 1 });
    expect(await api.texts(chat, 'notice')).toEqual([]);
  });

  test('carry an approval from the server to the worker, which serves no API of its own', async () => {
    const { api, chat, worker } = await cluster({
      files: { 'agents/helper.book': 'Helper\nPERMISSIONS ask' },
    });
    const node = await worker({
      script: ({ toolResults }) => toolResults[0] ?? callTool('write_file', { path: 'a', content: 'a' }),
    });
    const turn = await api.send(chat, 'write');
    await api.until(turn, { waitingFor: { kind: 'approval' } });

    await api.post(`approvals/${(await api.get('approvals')).items[0].id}`, { decision: 'allow' });
    expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempt: 1 });
    expect((await node.api.call('GET', 'agents')).status).toBe(404);
  });

  test('find a change whose news was lost', async () => {
    const { core, worker } = await cluster();
    const clock = new ManualClock();
    const node = await worker({ clock });
    await node.core.gate.fresh();

    await core.db.write((tx) => tx.sql.updateTable('agents').set({ isPaused: 1 }).execute());
    clock.advance(30_000);
    await expect.poll(() => node.core.gate.blockerOf('helper')).toMatchObject({ kind: 'paused' });
  });

  test('share a usage limit', async () => {
    const { api, chat, worker } = await cluster();
    const script = () => ({
      status: 429,
      headers: { 'retry-after': '86400' },
      body: { error: { code: 'insufficient_quota', message: 'Spent' } },
    });
    const first = await worker({ script });
    await api.send(chat, 'hello');
    await expect.poll(() => api.texts(chat, 'notice')).toHaveLength(1);

    const second = await worker({ script });
    expect(second.core.gate.blockerOf('helper')).toMatchObject({
      kind: 'hold',
      message: expect.stringContaining('Spent'),
    });
    expect(first.model.requests.length + second.model.requests.length).toBe(1);
  });

  test('take over from a worker that is cut off, whose late reply is not stored', async () => {
    const { api, chat, worker, database } = await cluster({ leaseSeconds: 4 });
    const proxy = await proxyTo(database);
    onTestFinished(proxy.close);
    const [lateReply, rightReply] = [cue(), cue()];

    const cutOff = await worker({ database: proxy.url, script: () => lateReply.promise });
    const turn = await api.send(chat, 'hello');
    await cutOff.model.request(0);
    proxy.cut();

    const successor = await worker({ leaseSeconds: 60, script: () => rightReply.promise });
    await successor.model.request(0);
    lateReply.give('late');
    await cutOff.model.requests[0]?.closed;
    proxy.mend();
    await cutOff.core.worker.drain();

    rightReply.give('right');
    expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 2 });
    expect(await api.texts(chat, 'agent')).toEqual(['right']);
  });

  test('stop the harness of a worker that finds its lease lost', async () => {
    const { api, chat, worker, database } = await cluster({ leaseSeconds: 4 });
    const proxy = await proxyTo(database);
    onTestFinished(proxy.close);
    const { model } = await worker({ database: proxy.url, maxParallel: 1, script: never });
    const turn = await api.send(chat, 'hello');
    const request = await model.request(0);

    proxy.cut();
    await api.until(turn, { state: 'queued', attempts: 1 });
    proxy.mend();
    await request.closed;
    await api.until(turn, { state: 'running', attempt: 2 });
  });

  test('survive a restart of the database in mid-turn, and make up the missed events', async () => {
    const { api, chat, worker } = await cluster();
    const reply = cue();
    const { model } = await worker({ script: () => reply.promise });
    const events = await api.follow(`chats/${chat}/events`);
    const turn = await api.send(chat, 'hello');
    await model.request(0);

    await postgres().halt();
    reply.give('kept');
    expect((await api.call('GET', '/ok')).status).toBe(503);
    await postgres().resume();

    await expect.poll(() => events.of('message').map(({ text }) => text)).toEqual(['hello', 'kept']);
    expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 1 });
    expect(model.requests).toHaveLength(1);
  });

  test('drain on SIGTERM: the running turn is finished, and no other is begun', async () => {
    const { api, chat, dir, database } = await cluster();
    const reply = cue();
    const model = await mockModel(() => reply.promise);
    const worker = spawnCli(['worker', '--database', database, '--harness', 'api', '--model', 'mock'], {
      dir,
      env: model.env,
    });
    const [running, queued] = [await api.send(chat, 'one'), await api.send(chat, 'two')];
    await model.request(0);

    const before = worker.output.stderr;
    const ended = worker.kill('SIGTERM');
    await expect.poll(() => worker.output.stderr).not.toBe(before);
    reply.give('finished');

    expect(await ended).toMatchObject({ code: 0 });
    expect([await api.turn(running), await api.turn(queued)]).toMatchObject([
      { state: 'answered' },
      { state: 'queued', attempt: 0 },
    ]);
  });

  test('refuse a worker with the wrong folder, no server before it, or no PostgreSQL', async () => {
    const { database } = await cluster();
    const refusal = async (...flags: string[]) =>
      (await runCli(['worker', ...flags], { dir: scratch(HELPER) })).stderr;

    expect(await refusal('--database', database)).toContain('is not the project folder of this database');
    expect(await refusal('--database', await postgres().createDatabase({ isEmpty: true }))).toContain(
      'Run "retinue start" with it first',
    );
    expect(await refusal()).toContain('A worker needs PostgreSQL');
  });
});
