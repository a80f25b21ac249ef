import { expect, test } from 'vitest';
import { DAY_MS, isoTime, MINUTE_MS } from '../../../src/base/clock.ts';
import { Tab } from '../../../src/core/spend/tab.ts';
import { findTurn } from '../../../src/core/turns/turn.ts';
import { helperWith, planRig } from '../../features/plans/rig.ts';
import type { Api } from '../../support/api.ts';
import { runCli } from '../../support/cli.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool, mockModel, type Script } from '../../support/model.ts';
import { addPerson } from '../../support/people.ts';
import { scratch } from '../../support/scratch.ts';
import { mockServices } from '../../support/services.ts';
import { nudge, turnsOf, usageLimit } from '../../support/unattended.ts';

const costing = (cost: number) => ({ prompt_tokens: 10, completion_tokens: 5, cost });
const reading = () => callTool('read_file', { path: 'notes.txt' });
const taskOf =
  (steps: number): Script =>
  ({ toolResults }) =>
    toolResults.length < steps ? reading() : 'Done.';

const stopped = (api: Api, turn: string, attempt = 1) =>
  api.until(turn, { attempt, attempts: 0, waitingFor: { kind: 'budget' } });
const say = async (api: Api) => api.send(await api.newChat(), 'Go.');

describeOnBoth('A ceiling', (newDatabase) => {
  test('stops a loop within one call of its budget, which goes on the next day and repeats nothing', async () => {
    const files = helperWith('BUDGET $1 per day');
    const { api, model, clock, notices } = await planRig({
      files,
      script: taskOf(6),
      database: await newDatabase(),
    });
    model.usage = costing(0.27);

    const turn = await nudge(api);
    expect((await stopped(api, turn)).waitingFor).toMatchObject({
      message: expect.stringMatching(/\$1 per day is spent.*after spending \$1\.08, and its work is kept/),
      until: '2027-01-05T00:00:00.000Z',
    });
    expect(model.requests).toHaveLength(4);
    expect(await notices()).toHaveLength(1);

    clock.advanceTo('2027-01-05T00:00Z');
    expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 1 });
    expect(model.requests.map(({ toolResults }) => toolResults.length)).toEqual([0, 1, 2, 3, 4, 5, 6]);
  });

  test("counts a teammate's calls, and keeps the work of both", async () => {
    const files = {
      ...helperWith('TEAM {Clerk}\nBUDGET $1 per day'),
      'agents/clerk.book': 'Clerk\nMODEL small\n',
    };
    const script: Script = (request) => {
      if (request.body.model === 'small') return taskOf(4)(request);
      const ask = callTool('team_chat_clerk', { message: `Question ${model.requests.length}` });
      return [reading(), ask][request.toolResults.length] ?? 'Done.';
    };
    const { api, model, server } = await planRig({ files, script, database: await newDatabase() });
    model.usage = costing(0.27);

    const turn = await nudge(api);
    expect(await stopped(api, turn)).toMatchObject({ usage: { costUsd: expect.closeTo(1.08) } });

    await server.write(helperWith('TEAM {Clerk}\nBUDGET $3 per day'));
    expect(await api.ended(turn)).toMatchObject({ state: 'answered' });
    expect(model.requests.map(({ body, toolResults }) => `${body.model} ${toolResults.length}`).join()).toBe(
      'mock 0,mock 1,small 0,small 1,mock 1,small 2,small 3,small 4,mock 2',
    );
  });

  test('per turn stops a member until an admin lets it, each time for as much again', async () => {
    const files = helperWith('BUDGET $0.50 per turn');
    const { api, model } = await planRig({ files, script: taskOf(5), database: await newDatabase() });
    const dana = await addPerson(api, 'dana');
    model.usage = costing(0.25);

    const turn = await say(dana);
    const { chatId, waitingFor } = await stopped(dana, turn);
    expect(waitingFor).toMatchObject({
      message: expect.stringContaining('when an admin lets it'),
      until: null,
    });
    const later = await dana.send(chatId, 'And then?');
    await dana.post(`turns/${later}/cancel`);
    expect((await api.get('turns?state=stopped')).items).toMatchObject([{ id: turn, attempt: 1 }]);
    expect((await dana.call('POST', `turns/${turn}/continue`)).status).toBe(403);

    await api.post(`turns/${turn}/continue`);
    await stopped(api, turn, 2);
    expect(model.requests).toHaveLength(4);

    await api.post(`turns/${turn}/continue`);
    expect(await api.ended(turn)).toMatchObject({ state: 'answered', usage: { costUsd: 1.5 } });
    expect((await api.call('POST', `turns/${turn}/continue`)).body.error.code).toBe('not_stopped');
  });

  test('per month tells once at 80% and once when reached, and lets waiting work go when raised', async () => {
    const services = await mockServices();
    const files = { ...helperWith(''), 'agents/ops.book': `Ops\nNOTIFY ${services.urlOf('webhook')}\n` };
    const { api, model, server } = await planRig({ files, database: await newDatabase() });
    expect(await api.get('limits')).toMatchObject({
      usdPerTurn: 5,
      usdPerMonth: 200,
      usdPerPersonPerMonth: null,
    });
    await api.ok('PATCH', 'limits', { usdPerMonth: 10 });

    for (const [cost, told] of [
      [7, 0],
      [1, 1],
      [1, 1],
      [1, 2],
    ] as const) {
      model.usage = costing(cost);
      await api.ask(await api.newChat(), 'Hi');
      await services.json(told);
    }
    const turn = await say(api);
    expect((await stopped(api, turn)).waitingFor.until).toBe('2027-02-01T00:00:00.000Z');
    expect((await api.get('ceilings')).items).toMatchObject([{ spentUsd: 10, state: 'reached' }]);

    await server.restart();
    await api.ok('PATCH', 'limits', { usdPerMonth: null });
    expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempt: 2 });
    expect((await services.json(2)).map(({ data }) => data)).toMatchObject([
      {
        title: expect.stringContaining('$8 of the ceiling of $10'),
        text: expect.stringContaining('tab=limits'),
      },
      { title: expect.stringContaining('$10 of the ceiling of $10') },
    ]);
  });
});

test("a person's ceiling stops that person alone, and no free model, and a waiting client is refused", async () => {
  const files = { ...helperWith(''), 'agents/local.book': 'Local\nMODEL llama\n' };
  const { api, model } = await planRig({ files });
  const dana = await addPerson(api, 'dana');
  await api.ok('PATCH', 'limits', { usdPerPersonPerMonth: 2 });
  model.usage = costing(2);

  await dana.ask(await dana.newChat(), 'Hi');
  expect((await stopped(dana, await say(dana))).waitingFor.message).toContain('$2 per person per month');
  const messages = [{ role: 'user', content: 'Hi' }];
  expect(await dana.call('POST', '/v1/chat/completions', { model: 'helper', messages })).toMatchObject({
    status: 429,
    body: { error: { code: 'spending_ceiling' } },
  });

  model.usage = { prompt_tokens: 10, completion_tokens: 5 };
  await api.ask(await api.newChat(), 'Hi');
  await dana.ask(await dana.newChat('local'), 'Hi');
  expect(model.requests).toHaveLength(3);
});

test('deliveries that the monthly ceiling holds up become one turn', async () => {
  const { api, model, clock } = await planRig();
  await api.ok('PATCH', 'limits', { usdPerMonth: 1 });
  model.usage = costing(1);
  await api.ask(await api.newChat(), 'Hi');

  const { url } = await api.post('agents/helper/hooks', { label: 'alerts' });
  for (const body of ['Alert 1', 'Alert 2', 'Alert 3']) await fetch(url, { method: 'POST', body });
  const open = async () => (await api.get('turns?state=open')).items;
  await expect.poll(open).toMatchObject([{ waitingFor: { kind: 'budget' } }]);

  clock.advanceTo('2027-02-01T00:00Z');
  await expect.poll(open).toEqual([]);
  expect(model.requests.slice(1)).toMatchObject([
    { prompt: expect.stringMatching(/Alert 3.*Alert 2.*Alert 1/s) },
  ]);
});

test('an admin can let a delivery past a budget that is spent', async () => {
  const { api } = await planRig({ files: helperWith('BUDGET 1 turn per day') });
  await api.ended(await nudge(api));

  const turn = await nudge(api);
  await stopped(api, turn, 0);
  await api.post(`turns/${turn}/continue`);
  expect(await api.ended(turn)).toMatchObject({ state: 'answered' });
});

test('a call that is booked long after it was made still counts', async () => {
  const { api, model, clock, server } = await planRig();
  const { db } = server.core;
  const spent = async () => (await api.get('ceilings')).items[0].spentUsd;
  model.usage = costing(1);
  const turn = await findTurn(db, (await api.ask(await api.newChat(), 'Hi')).turnId);
  if (!turn) throw new Error('The turn is gone.');

  const tab = new Tab({ ...turn, fence: 2 }, turn.agentId, {
    account: 'api',
    model: null,
    isSubscription: false,
  });
  tab.add(
    { inputTokens: 1, outputTokens: 1, costUsd: 2 },
    { at: clock.now(), model: null, basis: 'metered' },
  );
  clock.advance(MINUTE_MS);
  expect([await spent(), await spent()]).toEqual([1, 1]);

  const calls = await tab.open();
  await db.write((tx) => tab.book(tx, undefined, calls));
  expect(await spent()).toBe(3);
});

test('with nothing set, a loop on a listed model stops at $5', async () => {
  const { api, model } = await planRig({ files: helperWith('MODEL gpt-5'), script: reading });
  model.usage = { prompt_tokens: 0, completion_tokens: 100_000 };

  expect((await stopped(api, await say(api))).waitingFor.message).toContain('ceiling of $5 per turn');
  expect(model.requests).toHaveLength(5);
});

test("a teammate's own budget per turn stops the chain, and an edit of another book does not start it", async () => {
  const clerk = (tokens: number) => ({
    'agents/clerk.book': `Clerk\nMODEL small\nBUDGET ${tokens} tokens per turn`,
  });
  const script: Script = (request) =>
    request.body.model === 'small'
      ? taskOf(3)(request)
      : (request.toolResults[0] ?? callTool('team_chat_clerk', { message: 'Read.' }));
  const { api, server } = await planRig({ files: { ...helperWith('TEAM {Clerk}'), ...clerk(30) }, script });

  const turn = await say(api);
  expect((await stopped(api, turn)).waitingFor.message).toMatch(
    /Clerk's budget of 30 tokens.* after 45 tokens/,
  );

  await server.write({ 'agents/other.book': 'Other\n' });
  await api.ask(await api.newChat('other'), 'Hi');
  await server.write(clerk(100));
  expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempt: 2 });
});

test('a loop that uses up one day after another is given up', async () => {
  const { api, model, clock } = await planRig({ files: helperWith('BUDGET $0.50 per day'), script: reading });
  model.usage = costing(0.25);

  const turn = await nudge(api);
  for (const attempt of [1, 2, 3, 4]) {
    await stopped(api, turn, attempt);
    clock.advance(DAY_MS);
  }
  expect(await api.ended(turn)).toMatchObject({ error: { code: 'ceiling' }, usage: { costUsd: 2.5 } });
});

test.each([
  ['a cost of zero', costing(0)],
  ['no tokens', { prompt_tokens: 0, completion_tokens: 0 }],
])('with %s, wake-ups that each plan the next come a minute apart, and stop at the cap', async (_, usage) => {
  const soon = () => ({ startsAt: isoTime(clock.now() + 200), message: 'Again.' });
  const { api, model, clock, set, plans, notices } = await planRig({
    files: helperWith('BUDGET $5 per month'),
    script: ({ toolResults }) => (toolResults[0] ? 'Planned.' : callTool('plan_set', soon())),
  });
  await api.ok('PATCH', 'limits', { unattendedTurnsPerDay: 3 });
  model.usage = usage;

  await set(soon());
  for (const turns of [1, 2, 3]) {
    clock.advance(MINUTE_MS);
    await expect.poll(() => turnsOf(api)).toMatchObject(Array(turns).fill({ state: 'answered' }));
    expect(await plans()).toMatchObject([{ dueAt: isoTime(clock.now() + MINUTE_MS) }]);
  }

  clock.advance(MINUTE_MS);
  await expect.poll(notices).toEqual([expect.stringContaining('default cap of 3 turns per day')]);
  expect(await turnsOf(api)).toHaveLength(3);
});

test.each([
  [40, { state: 'answered', attempt: 2 }, 41],
  [Number.POSITIVE_INFINITY, { state: 'failed', attempt: 3, error: { code: 'usage_limit' } }, 90],
])('a task of %d steps, with a quota of 30 requests a window, ends as %j', async (steps, ending, paid) => {
  let [left, answered] = [30, 0];
  const { api, clock } = await planRig({
    script(request) {
      if (left-- <= 0) return usageLimit(3600);
      answered++;
      return taskOf(steps)(request);
    },
  });

  const turn = await nudge(api);
  for (let attempt = 1; attempt < ending.attempt; attempt++) {
    await api.until(turn, { attempt, waitingFor: { kind: 'hold' } });
    left = 30;
    clock.advance(DAY_MS);
  }
  expect(await api.ended(turn)).toMatchObject(ending);
  expect(answered).toBe(paid);
});

test.each([0, -1, '5', 1e12])('a ceiling of %j is refused', async (usdPerTurn) => {
  const { api } = await planRig();
  expect((await api.call('PATCH', 'limits', { usdPerTurn })).status).toBe(400);
});

test('a chat in the terminal with no server says what stopped it, and does not wait', async () => {
  const model = await mockModel(reading);
  model.usage = costing(3);
  const where = { dir: scratch(helperWith('HARNESS api')), env: model.env };

  expect(await runCli(['chat', 'helper', 'Go.'], where)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/ceiling of \$5 per turn.*after spending \$6.*The message is kept/s),
  });
});
