import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../../src/base/clock.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool, type Script } from '../../support/model.ts';
import { addPerson } from '../../support/people.ts';
import { planRig, stall } from './rig.ts';

const calling =
  (name: string, input: unknown): Script =>
  ({ toolResults }) =>
    toolResults[0] ?? callTool(name, input);

describeOnBoth('Changing plans', (newDatabase) => {
  test('keeps what is absent, clears what is null, and recomputes only for a new schedule', async () => {
    const { api, clock, set } = await planRig({ database: await newDatabase() });
    const { id, dueAt } = await set({ intervalMs: DAY_MS, endsAt: '2027-02-01', timeZone: 'europe/prague' });
    const patch = (change: object) => api.ok('PATCH', `plans/${id}`, change);
    clock.advance(HOUR_MS);

    expect(await patch({ message: 'New.' })).toMatchObject({
      message: 'New.',
      dueAt,
      endsAt: '2027-01-31T23:00:00.000Z',
    });
    expect(await patch({ cronExpression: '0 12 * * *', endsAt: null })).toMatchObject({
      intervalMs: null,
      endsAt: null,
      dueAt: '2027-01-04T11:00:00.000Z',
      description: 'At 12:00, every day (Europe/Prague)',
    });
    expect(await patch({ intervalMs: HOUR_MS })).toMatchObject({
      cronExpression: null,
      dueAt: '2027-01-04T10:00:00.000Z',
    });

    for (const change of [{ endsAt: '2027-01-04T09:30Z' }, { intervalMs: null }, {}]) {
      expect(await api.call('PATCH', `plans/${id}`, change)).toMatchObject({ status: 400 });
    }

    expect(await api.ok('DELETE', `plans/${id}`)).toMatchObject({
      state: 'cancelled',
      endsAt: null,
      dueAt: null,
    });
    expect(await api.call('PATCH', `plans/${id}`, { intervalMs: DAY_MS })).toMatchObject({ status: 409 });
    expect(await api.call('POST', `plans/${id}/resume`)).toMatchObject({ status: 409 });
  });

  test('at once makes no twin and does not pass the limit', async () => {
    const { api, set, plans } = await planRig({ database: await newDatabase() });
    const twins = await Promise.all(
      ['@daily', '0 0 * * *', ' 0  0 * * ?'].map((cronExpression) => set({ cronExpression })),
    );
    expect(new Set(twins.map(({ id }) => id)).size).toBe(1);

    const answers = await Promise.all(
      [...Array(22).keys()].map((index) =>
        api.call('POST', 'agents/helper/plans', { message: `${index}`, intervalMs: DAY_MS }),
      ),
    );
    expect(answers.filter(({ body }) => body.error?.code === 'too_many_plans')).toHaveLength(3);
    expect(await plans()).toHaveLength(20);

    const page = await api.get('plans?limit=15');
    expect((await api.get(`plans?cursor=${page.next}`)).items).toHaveLength(5);
  });
});

test('a bad plan is refused with its cause, and nothing is stored', async () => {
  const { api, plans } = await planRig();

  for (const [fields, cause] of [
    [{}, 'says no time'],
    [{ intervalMs: 59_999 }, '60 seconds'],
    [{ intervalMs: 9e15 }, '100 years'],
    [{ intervalMs: HOUR_MS, cronExpression: '@daily' }, 'never both'],
    [{ cronExpression: '0 0 31 2 *' }, 'never due'],
    [{ cronExpression: '@daily', timeZone: 'Mars/Olympus' }, 'not a time zone'],
    [{ startsAt: '2027-01-04T07:00Z' }, 'no slot in the future'],
    [{ startsAt: '03/04/2027' }, 'not a time'],
    [{ startsAt: '2027-03-01', endsAt: '2027-02-01' }, 'end before it starts'],
    [{ startsAt: '2027-03-01', cron: '@daily' }, '"cron"'],
    [{ intervalMs: HOUR_MS, maxRunCount: 0 }, 'maxRunCount'],
    [{ intervalMs: HOUR_MS, message: ' ' }, 'message'],
    [{ intervalMs: HOUR_MS, schedule: '@daily' }, 'given twice'],
  ] as const) {
    const answer = await api.call('POST', 'agents/helper/plans', { message: 'Check.', ...fields });
    expect(answer).toMatchObject({
      status: 400,
      body: { error: { message: expect.stringContaining(cause) } },
    });
  }
  expect(await plans('?all=true')).toEqual([]);
});

test('a preview gives the times, within the count and the bounds', async () => {
  const { api } = await planRig();
  const preview = async (body: object) => (await api.post('plans/preview', body)).times;

  expect(
    await preview({
      cronExpression: '0 9 * * 1-5',
      timeZone: 'Europe/Berlin',
      after: '2026-10-23T07:00Z',
      count: 1,
    }),
  ).toEqual(['2026-10-26T08:00:00.000Z']);
  expect(await preview({ schedule: 'every 90 minutes', maxRunCount: 2 })).toEqual([
    '2027-01-04T09:30:00.000Z',
    '2027-01-04T11:00:00.000Z',
  ]);
  expect(await preview({ startsAt: '2020-01-01' })).toEqual([]);
});

test("an agent's plan is stored in its user's zone, shows as a chip, and is theirs to see", async () => {
  const script = calling('plan_set', { message: 'Lunch.', cronExpression: '0 13 * * *' });
  const { server, api, plans } = await planRig({ script });
  const member = await addPerson(api, 'member');
  await server.core.db.write((tx) =>
    tx.sql.updateTable('users').set({ timeZone: 'Pacific/Auckland' }).where('name', '=', 'member').execute(),
  );

  const { toolCalls } = await member.ask(await member.newChat(), 'Remind me at one each day.');
  const plan = { timeZone: 'Pacific/Auckland', dueAt: '2027-01-05T00:00:00.000Z', origin: 'agent' };
  expect(toolCalls).toMatchObject([{ name: 'plan_set', state: 'done', result: { plan } }]);
  expect(await plans()).toMatchObject([
    { ...plan, description: expect.stringContaining('Pacific/Auckland') },
  ]);
  expect((await member.get('agents/helper/plans')).items).toMatchObject([plan]);
});

test("an agent lists, updates and cancels its own plans, and is refused another's", async () => {
  const files = { 'agents/helper.book': 'Helper\n', 'agents/other.book': 'Other\n' };
  const { api, model, set } = await planRig({ files });
  const { id } = await set({ intervalMs: DAY_MS });
  const chip = async (agent: string, name: string, input: object) => {
    model.script = calling(name, input);
    return (await api.ask(await api.newChat(agent), 'Do it.')).toolCalls[0];
  };

  expect(await chip('other', 'plan_cancel', { id })).toMatchObject({
    state: 'failed',
    result: expect.stringContaining('no plan'),
  });
  expect(await chip('helper', 'plan_list', {})).toMatchObject({ result: { plans: [{ id }] } });
  expect(await chip('helper', 'plan_update', { id, intervalMs: 5 })).toMatchObject({
    state: 'failed',
    result: expect.stringContaining('60 seconds'),
  });
  expect(await chip('helper', 'plan_update', { id, message: 'New.' })).toMatchObject({
    result: { plan: { message: 'New.' } },
  });
  expect(await chip('helper', 'plan_cancel', { id })).toMatchObject({
    result: { plan: { state: 'cancelled' } },
  });
});

test('a second attempt does not set again a plan that the first set, even one that has run', async () => {
  const call = callTool('plan_set', { message: 'Ping.', intervalMs: 5000, maxRunCount: 1 });
  const script: Script = ({ prompt, toolResults }) =>
    prompt.endsWith('Ping.') ? 'Pong.' : toolResults[0] ? stall() : call;
  const { server, api, clock, model, plans, recorded } = await planRig({ script });
  const turn = await api.send(await api.newChat(), 'In five seconds.');
  await model.request(1);

  clock.advance(5000);
  await recorded((await plans('?all=true'))[0].id, 'answered');
  model.script = ({ toolResults }) => toolResults[0] ?? call;
  await server.restart();

  await api.until(turn, { state: 'answered' });
  expect(await plans('?all=true')).toMatchObject([{ state: 'ended' }]);
});

test('a turn that cancels its own plan can set it anew', async () => {
  const set = callTool('plan_set', { message: 'Ping.', intervalMs: DAY_MS });
  const script: Script = ({ toolResults: [first, ...rest] }) => {
    if (first && rest.length === 0) return callTool('plan_cancel', { id: JSON.parse(first).plan.id });
    return rest.length === 2 ? 'Done.' : set;
  };
  const { api, plans } = await planRig({ script });

  await api.ask(await api.newChat(), 'Dither.');
  expect(await plans()).toMatchObject([{ state: 'active' }]);
});
