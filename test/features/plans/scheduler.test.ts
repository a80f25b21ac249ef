import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../src/base/clock.ts';
import { requirePlan } from '../../../src/features/plans/plan.ts';
import { recordSlots } from '../../../src/features/plans/slot.ts';
import { ManualClock } from '../../support/clock.ts';
import { describeOnBoth, describeOnPostgres } from '../../support/databases.ts';
import { HELPER } from '../../support/server.ts';
import { helperWith, planRig, stall } from './rig.ts';

describeOnBoth('A plan', (newDatabase) => {
  test('wakes its agent in the goal chat, does not drift, and ends at its run count', async () => {
    const { api, clock, set, plan, plans, recorded, goalChat } = await planRig({
      database: await newDatabase(),
    });
    const { id, dueAt } = await set({ intervalMs: HOUR_MS, maxRunCount: 2 });
    expect(dueAt).toBe('2027-01-04T09:00:00.000Z');

    clock.advanceTo('2027-01-04T09:07:00Z');
    await recorded(id, 'answered');
    expect(await plan(id)).toMatchObject({ dueAt: '2027-01-04T10:00:00.000Z', runCount: 1 });

    clock.advanceTo('2027-01-04T10:00:00Z');
    await recorded(id, 'answered', 'answered');
    expect(await api.texts(await goalChat(), 'user')).toEqual(['Check.', 'Check.']);
    expect(await plans()).toEqual([]);
    expect(await plans('?all=true')).toMatchObject([{ state: 'ended', dueAt: null, runCount: 2 }]);
  });

  test('catches up once after three days down, and records the rest as one row', async () => {
    const { server, clock, set, plan, recorded } = await planRig({ database: await newDatabase() });
    const daily = await set({ cronExpression: '0 9 * * *' });
    const single = await set({ startsAt: '2027-01-05 12:00' });

    await server.stop();
    clock.advance(3 * DAY_MS);
    await server.start();

    expect(await recorded(daily.id, 'missed', 'answered')).toMatchObject([
      { dueAt: '2027-01-04T09:00:00.000Z', count: 2, reason: expect.stringContaining('not running') },
      { dueAt: '2027-01-06T09:00:00.000Z', count: 1 },
    ]);
    expect(await plan(daily.id)).toMatchObject({ dueAt: '2027-01-07T09:00:00.000Z', runCount: 1 });
    await recorded(single.id, 'answered');
  });

  test('skips a slot that overlaps its unfinished turn, and does not count it', async () => {
    const { clock, set, plan, recorded } = await planRig({ database: await newDatabase(), script: stall });
    const { id } = await set({ intervalMs: MINUTE_MS, maxRunCount: 2 });

    clock.advance(MINUTE_MS);
    await recorded(id, 'running');
    clock.advance(MINUTE_MS);

    expect((await recorded(id, 'running', 'skipped'))[1]?.reason).toContain('overlapped');
    expect(await plan(id)).toMatchObject({ state: 'active', runCount: 1 });
  });

  test('that is paused while its wake-up is queued does not launch, and a single one is still owed', async () => {
    const rig = await planRig({ database: await newDatabase(), maxParallel: 1, script: stall });
    const { api, clock, model, set, recorded } = rig;
    const repeating = await set({ intervalMs: MINUTE_MS });
    const single = await set({ startsAt: '2027-01-04T08:01Z' });
    const blocker = await api.send(await api.newChat(), 'Take the only slot.');
    await model.request(0);

    clock.advance(MINUTE_MS);
    for (const { id } of [repeating, single]) {
      await recorded(id, 'queued');
      expect(await api.post(`plans/${id}/pause`)).toMatchObject({
        state: 'paused',
        dueAt: null,
        runCount: 0,
      });
      expect(await recorded(id, 'skipped')).toMatchObject([{ turnState: 'cancelled' }]);
    }

    model.script = () => 'OK';
    await api.post(`turns/${blocker}/cancel`);
    clock.advance(3.5 * MINUTE_MS);
    expect(await api.post(`plans/${repeating.id}/resume`)).toMatchObject({
      dueAt: '2027-01-04T08:05:00.000Z',
    });
    expect((await recorded(repeating.id, 'skipped', 'skipped'))[1]).toMatchObject({ count: 3 });

    await api.post(`plans/${single.id}/resume`);
    await recorded(single.id, 'skipped', 'answered');
    expect(model.requests).toHaveLength(2);
  });
});

describeOnPostgres('Two servers', (postgres) => {
  test('fire each slot once, and share one budget', async () => {
    const database = await postgres().createDatabase();
    const first = await planRig({ database, files: helperWith('BUDGET 8 turns per day') });
    const second = await planRig({ database, dir: first.server.dir, clock: first.clock });
    const plans = await Promise.all(
      [...Array(12).keys()].map((index) =>
        [first, second][index % 2]?.set({ message: `Do ${index}.`, intervalMs: HOUR_MS }),
      ),
    );

    first.clock.advance(HOUR_MS);
    const states = async () =>
      (await Promise.all(plans.map(({ id }) => first.slots(id))))
        .flat()
        .map((slot) => slot.turnState ?? slot.outcome);
    await expect
      .poll(async () => (await states()).sort())
      .toEqual([...Array(8).fill('answered'), ...Array(4).fill('skipped')]);

    expect(first.model.requests.length + second.model.requests.length).toBe(8);
    expect(await first.notices()).toHaveLength(1);
  });
});

test("Monday's failure is shown, and Tuesday's wake-up runs", async () => {
  const script = () => ({ status: 500, body: { error: { message: 'Down for repairs' } } });
  const { clock, model, set, recorded, notices } = await planRig({ script, maxAttempts: 1 });
  const { id } = await set({ cronExpression: '0 9 * * mon-fri' });

  clock.advance(HOUR_MS);
  await recorded(id, 'failed');
  expect(await notices()).toEqual([expect.stringContaining('Down for repairs')]);

  model.script = () => 'NOTHING_TO_REPORT';
  clock.advance(DAY_MS);
  await recorded(id, 'failed', 'answered');
});

test('a wake-up is shown the reports before it, and none of the quiet ones', async () => {
  const replies = [
    'NOTHING_TO_REPORT',
    'The disk is full.',
    'NOTHING_TO_REPORT',
    'NOTHING_TO_REPORT',
    'Done.',
  ];
  const { clock, model, set, recorded } = await planRig();
  const { id } = await set({ intervalMs: HOUR_MS });

  for (const [index, reply] of replies.entries()) {
    model.script = () => reply;
    clock.advance(HOUR_MS);
    await recorded(id, ...Array(index + 1).fill('answered'));
  }
  const history = model.requests.at(-1)?.body.messages.slice(1, -1);
  expect(history).toMatchObject(['Check.', 'The disk is full.'].map((content) => ({ content })));
});

test('a plan that is only made longer keeps its next slot', async () => {
  const { api, clock, set } = await planRig();
  const { id, dueAt } = await set({ intervalMs: 7 * DAY_MS });

  clock.advance(6 * DAY_MS);
  expect(await api.ok('PATCH', `plans/${id}`, { endsAt: '2027-12-31' })).toMatchObject({ dueAt });
});

test('turns that ran while the clock was ahead do not spend the budget of the days before', async () => {
  const files = helperWith('BUDGET 1 turn per day\nSCHEDULE 0 9 * * *\nLook.');
  const ahead = await planRig({ files, clock: new ManualClock('2028-01-04T08:00:00Z') });
  const [{ id }] = await ahead.plans();
  ahead.clock.advance(HOUR_MS);
  await ahead.recorded(id, 'answered');
  await ahead.server.stop();

  const { clock, plan, recorded } = await planRig({ dir: ahead.server.dir });
  await expect.poll(() => plan(id)).toMatchObject({ dueAt: '2027-01-04T09:00:00.000Z' });
  clock.advance(HOUR_MS);
  await recorded(id, 'answered', 'answered');
});

test('a wake-up with nothing to report ends quietly, and is told which plan sent it', async () => {
  const { api, clock, model, set, recorded, notices } = await planRig({ script: () => 'NOTHING_TO_REPORT' });
  const { id } = await set({ cronExpression: '0 22 * * *', timeZone: 'Pacific/Auckland' });

  clock.advance(HOUR_MS);
  const [slot] = await recorded(id, 'answered');
  expect(await api.turn(slot?.turnId ?? '')).toMatchObject({ isQuiet: true, source: 'wake-up' });
  expect(await notices()).toEqual([]);

  const heard = JSON.stringify(model.requests[0]?.body.messages);
  expect(heard).toContain('22:00 (Pacific/Auckland), which is 2027-01-04T09:00');
  expect(heard).toMatch(new RegExp(`Plan ${id}.*it sent this message`));
});

test('a slot years away fires on time, and not when a long timer overflows', async () => {
  const { clock, set, slots, recorded } = await planRig();
  const far = await set({ startsAt: '2031-01-01T00:00Z' });
  const near = await set({ startsAt: '2030-12-31T23:59:59Z' });

  clock.advanceTo('2030-12-31T23:59:59.999Z');
  await recorded(near.id, 'answered');
  expect(await slots(far.id)).toEqual([]);

  clock.advance(1);
  await recorded(far.id, 'answered');
});

test('a clock that was a year ahead and is set right neither strands a plan nor fires a slot twice', async () => {
  const { server, clock, set, plan, recorded } = await planRig();
  const { id } = await set({ cronExpression: '0 9 * * *' });
  clock.advanceTo('2027-01-04T09:00Z');
  await recorded(id, 'answered');

  clock.advanceTo('2028-01-04T09:00Z');
  expect((await recorded(id, 'answered', 'missed', 'answered'))[1]).toMatchObject({ count: 364 });

  clock.advanceTo('2027-01-04T08:30Z');
  await server.restart();
  await expect.poll(() => plan(id)).toMatchObject({ dueAt: '2027-01-04T09:00:00.000Z' });

  clock.advanceTo('2027-01-04T09:00Z');
  await recorded(id, 'answered', 'missed', 'answered', 'skipped');
  clock.advance(DAY_MS);
  await recorded(id, 'answered', 'missed', 'answered', 'skipped', 'answered');
});

test.each([
  ['paused', 'is paused'],
  ['archived', 'book is gone'],
])('while an agent is %s, its repeating slots are skipped and its single one waits', async (kind, reason) => {
  const { server, api, clock, model, set, plan, recorded } = await planRig();
  const repeating = await set({ intervalMs: HOUR_MS });
  const single = await set({ startsAt: '2027-01-04T08:30Z' });

  if (kind === 'paused') await api.post('agents/helper/pause');
  else {
    rmSync(join(server.dir, 'agents/helper.book'));
    await server.write({});
  }
  clock.advance(HOUR_MS);
  expect((await recorded(repeating.id, 'skipped'))[0]?.reason).toContain(reason);
  await recorded(single.id, 'deferred');
  expect(await plan(single.id)).toMatchObject({ state: 'active', deferral: expect.stringContaining(reason) });

  await (kind === 'paused' ? api.post('agents/helper/resume') : server.write(HELPER));
  await recorded(single.id, 'deferred', 'answered');
  expect(model.requests).toHaveLength(1);
});

test('running a plan now leaves its schedule and count alone, and is refused while it runs', async () => {
  const { api, set, plan, recorded } = await planRig({ script: stall });
  const { id, dueAt } = await set({ intervalMs: DAY_MS, maxRunCount: 1 });

  expect(await api.post(`plans/${id}/run`)).toMatchObject({ outcome: 'fired', isManual: true });
  await recorded(id, 'running');
  expect(await plan(id)).toMatchObject({ state: 'active', dueAt, runCount: 0 });
  expect(await api.call('POST', `plans/${id}/run`)).toMatchObject({ status: 409 });
});

test("a plan's record keeps its last thousand slots, and is read in pages", async () => {
  const { server, api, set } = await planRig();
  const { id } = await set({ intervalMs: DAY_MS });
  const slots = Array.from({ length: 1100 }, (_, dueAt) => ({ dueAt, outcome: 'skipped' }) as const);
  await server.core.db.write(async (tx) => recordSlots(tx, await requirePlan(tx, id), slots, {}));

  const newest = await api.get(`plans/${id}/slots?limit=999`);
  expect(await api.get(`plans/${id}/slots?cursor=${newest.next}`)).toMatchObject({
    items: [{ dueAt: '1970-01-01T00:00:00.100Z' }],
    next: null,
  });
});

test('nothing fires after the end of a plan, however the machine slept, but a slot at the very end does', async () => {
  const { clock, set, plan, recorded } = await planRig();
  const after = (minutes: number) => new Date(clock.now() + minutes * MINUTE_MS).toISOString();
  const punctual = await set({ message: 'Now.', intervalMs: 10 * MINUTE_MS, endsAt: after(10) });
  const late = await set({ intervalMs: 15 * MINUTE_MS, endsAt: after(60) });
  const single = await set({ startsAt: after(30), endsAt: after(60) });

  clock.advance(11 * MINUTE_MS);
  await recorded(punctual.id, 'answered');
  clock.advance(600 * MINUTE_MS);
  expect(await recorded(late.id, 'missed')).toMatchObject([{ count: 4 }]);
  await recorded(single.id, 'missed');
  expect(await plan(late.id)).toMatchObject({ state: 'ended', runCount: 0 });
});
