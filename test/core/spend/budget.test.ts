import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS, isoTime, MINUTE_MS } from '../../../src/base/clock.ts';
import { createChat } from '../../../src/core/chats/chats.ts';
import type { Core } from '../../../src/core/core.ts';
import { alerted } from '../../../src/core/outbox/alert.ts';
import { periodAround } from '../../../src/core/spend/period.ts';
import { enqueue } from '../../../src/core/turns/enqueue.ts';
import { helperWith, planRig } from '../../features/plans/rig.ts';
import { cue } from '../../support/cue.ts';
import { describeOnBoth } from '../../support/databases.ts';

/** A webhook's message, in a chat of its own. */
function deliver({ db, agents }: Core) {
  return db.write(async (tx) => {
    const chat = await createChat(tx, { agentId: agents.require('helper').id, kind: 'user', ownerId: null });
    return (await enqueue(tx, { chat, text: 'An event.', source: 'webhook' })).id;
  });
}

describeOnBoth('A spent budget', (newDatabase) => {
  test('skips repeating slots and defers single ones, with one notice, and never stops a person', async () => {
    const rig = await planRig({ files: helperWith('BUDGET 1 turn per day'), database: await newDatabase() });
    const { server, api, clock, set, plan, recorded, notices } = rig;
    const told: string[] = [];
    server.core.db.on(alerted, (_, { text }) => void told.push(text));

    const hourly = await set({ intervalMs: HOUR_MS, endsAt: '2027-01-04T11:00Z' });
    const single = await set({ startsAt: '2027-01-04T10:30Z' });
    expect(hourly.warning).toContain('3 wake-ups a day, which outruns its budget of 1 turn per day');

    for (const record of [['answered'], ['answered', 'skipped'], ['answered', 'skipped', 'skipped']]) {
      clock.advance(HOUR_MS);
      await recorded(hourly.id, ...record);
    }
    await recorded(single.id, 'deferred');
    expect(await plan(hourly.id)).toMatchObject({ runCount: 1 });
    expect(await notices()).toEqual([expect.stringContaining('budget of 1 turn per day is spent until Tue')]);
    expect(told).toEqual(await notices());

    await api.ask(await rig.goalChat(), 'Are you there?');
    expect((await api.get('agents/helper/budgets')).items).toMatchObject([
      {
        amount: 1,
        unit: 'turns',
        period: 'day',
        spent: 1,
        resetsAt: '2027-01-05T00:00:00.000Z',
        isDefault: false,
      },
    ]);

    clock.advanceTo('2027-01-05T00:00Z');
    await recorded(single.id, 'deferred', 'answered');
  });

  test('defers webhooks that arrive together, until it is raised', async () => {
    const files = helperWith('BUDGET 2 turns per week');
    const { server, api, notices } = await planRig({ files, database: await newDatabase() });
    const turns = await Promise.all([1, 2, 3, 4].map(() => deliver(server.core)));
    const states = async () =>
      (await Promise.all(turns.map(api.turn)))
        .map(({ state, waitingFor }) => waitingFor?.until ?? state)
        .sort();

    const monday = '2027-01-11T00:00:00.000Z';
    await expect.poll(states).toEqual([monday, monday, 'answered', 'answered']);
    expect(await notices()).toHaveLength(1);

    await server.write(helperWith('BUDGET 3 turns per week'));
    await expect.poll(states).toEqual([monday, 'answered', 'answered', 'answered']);
  });

  test('of tokens skips the wake-ups that were already queued, and forecasts the next plan', async () => {
    const files = helperWith('BUDGET 20 tokens per day');
    const { api, clock, model, set, slots, notices } = await planRig({
      files,
      maxParallel: 1,
      database: await newDatabase(),
    });
    const plans = await Promise.all(['A', 'B', 'C'].map((message) => set({ message, intervalMs: HOUR_MS })));
    const all = async () => (await Promise.all(plans.map(({ id }) => slots(id)))).flat();

    clock.advance(HOUR_MS);
    await expect
      .poll(async () =>
        (await all()).map((slot) => (slot.outcome === 'fired' ? slot.turnState : slot.outcome)).sort(),
      )
      .toEqual(['answered', 'answered', 'skipped']);
    expect(model.requests).toHaveLength(2);
    expect(await notices()).toHaveLength(1);

    expect((await api.get('agents/helper/budgets')).items).toMatchObject([{ spent: 30 }]);
    expect((await set({ intervalMs: HOUR_MS })).warning).toContain(
      '96 wake-ups a day, or about 1,440 tokens',
    );
  });
});

test('a run that a person asked for is kept when the turn before it spends the budget', async () => {
  const { promise: reply, give: finish } = cue();
  const files = helperWith('BUDGET 1 token per day');
  const { api, clock, model, set, recorded } = await planRig({ files, maxParallel: 1, script: () => reply });
  await set({ message: 'Slow', intervalMs: MINUTE_MS });
  const { id } = await set({ message: 'Asked for', intervalMs: 2 * MINUTE_MS });

  clock.advance(MINUTE_MS);
  await model.request(0);
  await api.post(`plans/${id}/run`);
  clock.advance(MINUTE_MS);
  await recorded(id, 'queued', 'skipped');

  finish('Done.');
  await recorded(id, 'answered', 'skipped');
});

test('a budget in dollars counts reported cost to the cent', async () => {
  const { server, api } = await planRig({ files: helperWith('BUDGET $0.80 per month') });
  for (const cost of [0.1, 0.7]) {
    server.model.usage = { prompt_tokens: 10, completion_tokens: 5, cost };
    await api.ended(await deliver(server.core));
  }
  await api.until(await deliver(server.core), {
    waitingFor: {
      kind: 'budget',
      message: expect.stringContaining('$0.80 per month'),
      until: '2027-02-01T00:00:00.000Z',
    },
  });
});

test('a budget in dollars on a model that reports no usage gets a warning, and the default cap holds', async () => {
  const { server, api } = await planRig({ files: helperWith('MODEL gpt-5\nBUDGET $5 per day') });
  server.model.usage = {};
  await server.core.settings.change({ unattendedTurnsPerDay: 1 });
  await api.ended(await deliver(server.core));

  expect((await api.get('agents/helper/budgets')).items).toMatchObject([
    { unit: 'dollars', spent: null, warning: expect.stringContaining('reports no usage') },
    { unit: 'turns', spent: 1, isDefault: true },
  ]);

  const deferred = await deliver(server.core);
  await api.until(deferred, { waitingFor: { kind: 'budget' } });
  await server.core.settings.change({ unattendedTurnsPerDay: 2 });
  await api.until(deferred, { state: 'answered' });
});

test('twelve days of half-hourly wake-ups stay bounded, and login errors then get one notice', async () => {
  const files = helperWith('MODEL mock context=2048\nBUDGET 2 turns per day');
  const { server, clock, model, set, notices } = await planRig({ files, script: () => 'word '.repeat(100) });
  const { db } = server.core;
  await set({ cronExpression: '*/30 * * * *' });

  const open = () => db.sql.selectFrom('turns').select('attempts').where('endedAt', 'is', null).execute();
  const passTo = async (time: number, isCalm: () => Promise<boolean>) => {
    clock.advanceTo(isoTime(time));
    const isSettled = async () =>
      ((await db.sql.selectFrom('plans').select('dueAt').executeTakeFirst())?.dueAt ?? 0) > time && isCalm();
    await expect.poll(isSettled, { interval: 5 }).toBe(true);
  };

  // Two slots spend each day's budget, and two more stand for the rest of that day.
  const start = clock.now();
  const slotsOf = (day: number) => [1, 2, 3, 4].map((slot) => start + day * DAY_MS + slot * 30 * MINUTE_MS);
  for (let day = 0; day < 12; day++) {
    for (const time of slotsOf(day)) await passTo(time, async () => (await open()).length === 0);
  }
  expect(model.requests).toHaveLength(12 * 2);
  expect(Math.max(...model.requests.map(({ body }) => body.messages.length))).toBeLessThan(20);
  expect(await notices()).toHaveLength(12);

  model.script = () => ({ status: 401, body: { error: { message: 'Incorrect API key' } } });
  for (const time of [12, 13].flatMap(slotsOf)) {
    await passTo(time, async () => (await open())[0]?.attempts === 0);
  }
  expect(await open()).toHaveLength(1);
  expect((await notices()).slice(12)).toEqual([expect.stringContaining('Incorrect API key')]);
});

test.each([
  ['day', 'Europe/Prague', '2027-03-28T12:00Z', '2027-03-27T23:00Z', '2027-03-28T22:00Z'],
  ['day', 'America/Santiago', '2024-09-08T12:00Z', '2024-09-08T04:00Z', '2024-09-09T03:00Z'],
  ['week', 'Pacific/Auckland', '2027-01-03T10:59Z', '2026-12-27T11:00Z', '2027-01-03T11:00Z'],
  ['month', 'Asia/Kolkata', '2026-12-31T18:30Z', '2026-12-31T18:30Z', '2027-01-31T18:30Z'],
] as const)('the %s in %s around %s runs from %s to %s', (period, zone, now, start, end) => {
  expect(periodAround(period, zone, Date.parse(now))).toEqual({
    start: Date.parse(start),
    end: Date.parse(end),
  });
});
