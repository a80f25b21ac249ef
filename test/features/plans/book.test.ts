import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../../src/base/clock.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { writeFiles } from '../../support/scratch.ts';
import { helperWith, planRig } from './rig.ts';

describeOnBoth('SCHEDULE', (newDatabase) => {
  test('stays the same plan, with its count, while either part is unchanged', async () => {
    const files = helperWith('SCHEDULE every 2 hours\nLook.');
    const { server, clock, plan, plans, recorded } = await planRig({ files, database: await newDatabase() });
    const [{ id }] = await plans();
    clock.advance(2.5 * HOUR_MS);
    await recorded(id, 'answered');

    await server.write(helperWith('SCHEDULE every 2 hours\nLook again.'));
    await server.restart();
    expect(await plans()).toMatchObject([
      { id, message: 'Look again.', runCount: 1, dueAt: '2027-01-04T12:00:00.000Z' },
    ]);

    await server.write(helperWith('SCHEDULE 0 2 * * 1-5 Europe/Prague\nLook again.'));
    expect(await plans()).toMatchObject([
      { id, runCount: 1, origin: 'book', dueAt: '2027-01-05T01:00:00.000Z' },
    ]);

    await server.write(helperWith('SCHEDULE @weekly\nSomething else.'));
    expect(await plans()).toMatchObject([{ runCount: 0 }]);
    expect(await plan(id)).toMatchObject({ state: 'cancelled' });

    await server.write(helperWith('GOAL Rest.'));
    expect(await plans()).toEqual([]);
  });
});

test("a book's plan can be paused, and stays so across an edit, but is changed only in the book", async () => {
  const { server, api, model, plans } = await planRig({ files: helperWith('SCHEDULE @daily\nLook.') });
  const [{ id }] = await plans();

  model.script = ({ toolResults }) => toolResults[0] ?? callTool('plan_cancel', { id });
  expect((await api.ask(await api.newChat(), 'Stop.')).toolCalls).toMatchObject([{ state: 'failed' }]);
  expect((await api.call('PATCH', `plans/${id}`, { message: 'x' })).body.error.message).toContain(
    'agents/helper.book',
  );

  await api.post(`plans/${id}/pause`);
  await server.write(helperWith('SCHEDULE @hourly\nLook.'));
  expect(await plans()).toMatchObject([{ id, state: 'paused', cronExpression: '@hourly' }]);
});

test('a bad SCHEDULE leaves the last good one running, and one in the past is recorded as missed', async () => {
  const { server, plans, recorded } = await planRig({ files: helperWith('SCHEDULE @daily\nLook.') });
  const [{ id }] = await plans();

  await server.write(helperWith('SCHEDULE whenever\nLook.'));
  expect(await plans()).toMatchObject([{ id, cronExpression: '@daily' }]);

  await server.write(helperWith('SCHEDULE 2020-01-01 09:00\nLook.'));
  expect((await recorded(id, 'missed'))[0]?.reason).toContain('had passed');
});

test("a SCHEDULE that names no zone follows the server's", async () => {
  const before = await planRig({ files: helperWith('SCHEDULE @daily\nA.\nSCHEDULE @daily UTC\nB.') });
  await before.server.stop();

  const { plans } = await planRig({ dir: before.server.dir, timeZone: 'Asia/Tokyo' });
  const dueAts = (await plans()).map(({ message, dueAt }: Record<string, string>) => `${message} ${dueAt}`);
  expect(dueAts.sort()).toEqual(['A. 2027-01-04T15:00:00.000Z', 'B. 2027-01-05T00:00:00.000Z']);
});

test('a move to another zone neither drops a slot that was due nor repeats one that has fired', async () => {
  const lines = 'SCHEDULE 2027-01-04 09:00\nOnce.\nSCHEDULE 0 10 * * mon\nWeekly.';
  const { server, clock, plans, recorded } = await planRig({ files: helperWith(lines) });
  const [once, weekly] = (await plans()).sort((a, b) => a.message.localeCompare(b.message));
  clock.advance(HOUR_MS);
  await recorded(once.id, 'answered');
  await server.stop();

  clock.advance(2 * HOUR_MS);
  writeFiles(server.dir, helperWith(`RULE Be brief.\n${lines}`));
  const moved = await planRig({ dir: server.dir, clock, timeZone: 'America/New_York' });

  await moved.recorded(weekly.id, 'answered');
  expect(await moved.plan(once.id)).toMatchObject({ state: 'ended', dueAt: null });
});

test('a slot that was due when its SCHEDULE was edited is recorded', async () => {
  const { server, clock, plans } = await planRig({ files: helperWith('SCHEDULE every hour\nLook.') });
  const [{ id }] = await plans();
  await server.stop();

  clock.advance(3 * HOUR_MS);
  writeFiles(server.dir, helperWith('SCHEDULE @daily\nLook.'));
  const { recorded } = await planRig({ dir: server.dir, clock });
  expect(await recorded(id, 'missed')).toMatchObject([
    { count: 3, reason: expect.stringMatching(/changed/) },
  ]);
});

test('what two gates found is kept, though the budget has room for only one of them today', async () => {
  const gated = (name: string) => `SCHEDULE 0 9 4 1 *\nWHEN ./news.sh ${name}\nLook at ${name}.`;
  const files = {
    ...helperWith(`BUDGET 1 turn per day\n${gated('a')}\n${gated('b')}`),
    'agents/news.sh': '#!/bin/sh\necho "News of $1"\n',
  };
  const { api, clock, plans, slots, goalChat } = await planRig({ files });
  const ids: string[] = (await plans()).map(({ id }) => id);
  const states = async () =>
    (await Promise.all(ids.map(slots)))
      .flat()
      .map(({ turnState }) => turnState)
      .sort();

  clock.advance(HOUR_MS);
  await expect.poll(states).toEqual(['answered', 'queued']);
  expect((await api.texts(await goalChat(), 'user')).join().match(/News of \w/g)).toHaveLength(2);
});

test('WHEN calls the model only if it prints something, and a run of failures gets one notice', async () => {
  const files = {
    ...helperWith('ENV SHOWN\nSCHEDULE every hour\nWHEN ./news.sh "a b"\nLook.'),
    'agents/news.sh': '#!/bin/sh\n. ./step\n',
  };
  const rig = await planRig({ files, env: { SHOWN: 'yes', HIDDEN: 'no' } });
  const { server, api, clock, model, plan, recorded, notices } = rig;
  const [{ id }] = await rig.plans();
  const outcomes: string[] = [];
  const slotWith = async (step: string, outcome: string) => {
    writeFiles(server.dir, { 'agents/step': step });
    clock.advance(HOUR_MS);
    outcomes.push(outcome);
    return (await recorded(id, ...outcomes)).at(-1);
  };

  expect((await slotWith('echo " "', 'skipped'))?.reason).toContain('printed nothing');
  expect((await slotWith('echo half; echo No network >&2; exit 3', 'failed'))?.reason).toMatch(
    /3.*No network/s,
  );
  await slotWith('exit 3', 'failed');
  expect(await notices()).toEqual([expect.stringContaining('No network')]);
  expect(model.requests).toEqual([]);

  await slotWith('echo "$1:$SHOWN:$HIDDEN:$OPENAI_API_KEY."', 'answered');
  expect(await api.texts(await rig.goalChat(), 'user')).toEqual([
    'Look.\n\nThe WHEN command printed:\n\na b:yes::.',
  ]);
  expect(await plan(id)).toMatchObject({ runCount: 1 });

  await slotWith('while :; do echo a long long long long long long flood; done', 'answered');
  expect(model.requests[1]?.prompt).toMatch(/is cut\.\)$/);
});

test('a gate that hangs delays no other plan, and runs again after a restart', async () => {
  const files = {
    ...helperWith('SCHEDULE every hour\nWHEN ./news.sh\nLook.'),
    'agents/news.sh':
      '#!/bin/sh\nif [ -s ran ]; then echo News; else echo once > ran; tail -f /dev/null; fi\n',
    'agents/ran': '',
  };
  const { server, clock, set, plans, slots, recorded } = await planRig({ files });
  const [gated] = await plans();
  const other = await set({ intervalMs: HOUR_MS });

  clock.advance(HOUR_MS);
  await recorded(other.id, 'answered');
  await expect.poll(() => readFileSync(join(server.dir, 'agents/ran'), 'utf8')).toBe('once\n');
  expect(await slots(gated.id)).toEqual([]);

  await server.restart();
  await recorded(gated.id, 'answered');
});

test('a gate that cannot be run says why', async () => {
  const { server, api, plans } = await planRig({
    files: helperWith('SCHEDULE @daily\nWHEN ./news.sh\nLook.'),
  });
  writeFileSync(join(server.dir, 'agents/news.sh'), 'echo News');

  const slot = await api.post(`plans/${(await plans())[0].id}/run`);
  expect(slot).toMatchObject({ outcome: 'failed', reason: expect.stringContaining('Make it executable') });
});

test('a new or changed GOAL is reviewed only in a book with a BUDGET, and a person can always ask', async () => {
  const { server, api, model, plans, goalChat } = await planRig({
    files: helperWith('GOAL Watch the build.'),
  });
  const reviews = () =>
    server.core.db.sql.selectFrom('turns').select('id').where('source', '=', 'review').execute();
  model.script = ({ toolResults }) =>
    toolResults[0] ? 'Planned.' : callTool('plan_set', { message: 'Look.', intervalMs: DAY_MS });

  await server.write(helperWith('GOAL Watch the tests.'));
  await server.write(helperWith('GOAL Watch the tests.\nBUDGET 1 turn per day'));
  expect(await reviews()).toEqual([]);

  await server.write(helperWith('GOAL Watch the docs.\nBUDGET 1 turn per day'));
  await expect.poll(async () => api.texts(await goalChat(), 'agent')).toEqual(['Planned.']);
  expect(await plans()).toHaveLength(1);

  await server.write(helperWith('GOAL Watch the docs.\nRULE Be brief.\nBUDGET 1 turn per day'));
  await server.restart();
  expect(await reviews()).toHaveLength(1);

  const { chatId, turnId } = await api.post('agents/helper/review');
  expect(chatId).toBe(await goalChat());
  await api.until(turnId, { state: 'answered', source: 'review' });
});
