import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HOUR_MS, isoTime, MINUTE_MS, SECOND_MS } from '../../../src/base/clock.ts';
import { Deadlines } from '../../../src/core/runner/deadlines.ts';
import { findProgram } from '../../../src/process/find-program.ts';
import { planRig } from '../../features/plans/rig.ts';
import { agentProgram } from '../../harness/acp/scripted.ts';
import { ManualClock } from '../../support/clock.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { describeWith } from '../../support/needs.ts';
import { bubblewrap } from '../../support/sandbox.ts';
import { scratch } from '../../support/scratch.ts';
import { HELPER, testServer } from '../../support/server.ts';
import { mockServices } from '../../support/services.ts';
import { sitOut } from '../../support/sit-out.ts';
import { nudge } from '../../support/unattended.ts';

const AWAY = { status: 503, body: { error: { message: 'Down for repairs' } } };
const OVERLOADED = { status: 529, body: { error: { message: 'Overloaded' } } };

describeOnBoth('While the model is away', (newDatabase) => {
  test.each([AWAY, OVERLOADED])(
    'with a $status, unattended work waits and spends no attempt',
    async (answer) => {
      const clock = new ManualClock();
      const server = await testServer({ database: await newDatabase(), clock, script: () => answer });
      const { api, model } = server;
      const turn = await nudge(api);

      for (const seconds of [15, 30, 60]) expect(await sitOut(api, clock, turn)).toBe(seconds);
      await model.request(3);
      await api.until(turn, {
        attempts: 0,
        waitingFor: { kind: 'outage', message: expect.stringContaining(answer.body.error.message) },
      });

      await server.restart();
      model.script = () => 'Back.';
      expect(await sitOut(api, clock, turn)).toBe(120);
      expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 1 });
      expect(JSON.stringify(model.requests.at(-1)?.body)).not.toContain('cut off');
    },
  );

  test('the waiting is shown, and ends as soon as that model answers someone else', async () => {
    const files = { ...HELPER, 'agents/other.book': 'Other\nMODEL another\n' };
    const setup = { database: await newDatabase(), clock: new ManualClock(), files, script: () => AWAY };
    const { api, model } = await testServer(setup);
    const [turn, otherTurn] = [await nudge(api), await nudge(api, 'other')];
    for (const id of [turn, otherTurn]) await api.until(id, { waitingFor: { kind: 'outage' } });
    expect((await api.get('doctor')).items).toContainEqual(expect.objectContaining({ name: 'Outage' }));

    model.script = () => 'Back.';
    await api.ask(await api.newChat(), 'Are you there?');
    expect(await api.ended(turn)).toMatchObject({ state: 'answered' });
    expect((await api.get('outages')).items).toMatchObject([{ harness: 'api', model: 'another', turns: 1 }]);

    await api.post('outages/retry');
    expect(await api.ended(otherTurn)).toMatchObject({ state: 'answered' });
  });
});

test('unattended work waits out an outage of any length, and its people are told once', async () => {
  const clock = new ManualClock();
  const services = await mockServices();
  const files = { 'agents/helper.book': `Helper\nNOTIFY ${services.urlOf('webhook')}\n` };
  const { api, model } = await testServer({ clock, files, maxAttempts: 1, script: () => AWAY });
  const turn = await nudge(api);

  let seconds = 0;
  while (seconds * SECOND_MS < 8 * HOUR_MS) seconds += await sitOut(api, clock, turn);
  await api.until(turn, { attempts: 0, waitingFor: { kind: 'outage' } });
  model.script = () => 'Back.';
  await api.post('outages/retry');

  expect(await api.ended(turn)).toMatchObject({ state: 'answered' });
  expect(await services.json(2)).toMatchObject([{ type: 'hold' }, { type: 'report' }]);
});

test.each([429, 500, 503])(
  'unattended work waits out a %i that names its wait, however often',
  async (status) => {
    const clock = new ManualClock();
    const busyUntil = clock.now() + 15 * SECOND_MS;
    const busy = { status, headers: { 'retry-after': '5' }, body: { error: { message: 'Slow down' } } };
    const { api } = await testServer({ clock, script: () => (clock.now() < busyUntil ? busy : 'Seen.') });
    const turn = await nudge(api);

    for (const seconds of [5, 5, 8]) expect(await sitOut(api, clock, turn)).toBe(seconds);
    expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 1 });
  },
);

test('an outage spends the attempt of a person who is waiting, and one that had begun its work', async () => {
  const { api, model } = await testServer({ maxAttempts: 1, script: () => AWAY });
  const failed = { state: 'failed', attempts: 1, error: { code: 'unreachable' } };
  expect(await api.ended(await api.send(await api.newChat(), 'Hello'))).toMatchObject(failed);

  model.script = ({ toolResults }) => (toolResults[0] ? AWAY : callTool('plan_list', {}));
  expect(await api.ended(await nudge(api))).toMatchObject(failed);
});

test('a conversation that its harness dies of is left for a new one', async () => {
  const script = { 'session/load': [[{ exit: true }]] };
  const clock = new ManualClock();
  const server = await testServer({
    clock,
    files: { 'agents/helper.book': `Helper\nHARNESS acp node ${agentProgram(script).join(' ')}` },
  });
  const { api } = server;
  const chat = await api.newChat();
  await api.ask(chat, 'One');
  await server.restart();

  const turn = await api.send(chat, 'Two');
  for (const attempts of [1, 2]) {
    await api.until(turn, { attempts, waitingFor: { kind: 'back-off' } });
    // Past the sweeper's own rest, so that it looks whenever it was last woken.
    clock.advance(MINUTE_MS);
  }
  expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 3 });
  expect(await api.texts(chat, 'notice')).toEqual([expect.stringContaining('starts afresh')]);
});

test('the time that the machine sleeps counts toward no deadline', () => {
  const clock = new ManualClock();
  const passed: string[] = [];
  const deadlines = new Deadlines(
    clock,
    30 * MINUTE_MS,
    () => true,
    (which) => passed.push(which),
  );

  // Ten waking minutes, as its timer counts them, with a night in between.
  clock.shift(8 * HOUR_MS);
  clock.advance(10 * MINUTE_MS);
  clock.advance(10 * MINUTE_MS);
  expect(passed).toEqual([]);

  clock.advance(10 * MINUTE_MS);
  expect(passed).toEqual(['timeout']);
  deadlines.stop();
});

test('a sleep during a wait for someone else is credited once', async () => {
  const clock = new ManualClock();
  const passed: string[] = [];

  const deadlines = new Deadlines(
    clock,
    10 * MINUTE_MS,
    () => true,
    (which) => passed.push(which),
  );

  const waiting = deadlines.waitFor(Promise.resolve());
  clock.shift(8 * HOUR_MS);
  clock.advance(HOUR_MS);
  await waiting;
  clock.advance(10 * MINUTE_MS);
  expect(passed).toEqual(['timeout']);
});

test("slots that pass during an outage say why, and a person's own run does not wait", async () => {
  const { api, clock, model, set, recorded } = await planRig({ maxAttempts: 1, script: () => AWAY });
  const { id } = await set({ intervalMs: MINUTE_MS });
  expect(await api.ended((await api.post(`plans/${id}/run`)).turnId)).toMatchObject({ state: 'failed' });

  clock.advance(MINUTE_MS);
  await model.request(1);
  const [, slot] = await recorded(id, 'failed', 'queued');
  await sitOut(api, clock, slot?.turnId ?? '');
  await sitOut(api, clock, slot?.turnId ?? '');
  await api.until(slot?.turnId ?? '', { waitingFor: { until: isoTime(clock.now() + MINUTE_MS) } });

  clock.advance(15 * SECOND_MS);
  const [, , skipped] = await recorded(id, 'failed', 'queued', 'skipped');
  expect(skipped?.reason).toContain('Down for repairs');
});

describeWith('A sandbox that failed its check', bubblewrap, () => {
  test('is checked again, and the turns that it held go on', async () => {
    const clock = new ManualClock();
    const PATH = scratch();
    const { api } = await testServer({ clock, sandbox: 'on', env: { PATH } });
    const turn = await api.send(await api.newChat(), 'Hello');
    await api.until(turn, { waitingFor: { kind: 'hold', message: expect.stringContaining('bubblewrap') } });

    symlinkSync(findProgram('bwrap', process.env) ?? '', join(PATH, 'bwrap'));
    await sitOut(api, clock, turn);
    expect(await api.ended(turn)).toMatchObject({ state: 'answered' });
  });
});
