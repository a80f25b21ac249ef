import { expect, test } from 'vitest';
import { HOUR_MS } from '../../../src/base/clock.ts';
import { runCli } from '../../support/cli.ts';
import { ManualClock } from '../../support/clock.ts';
import { addPerson } from '../../support/people.ts';
import { testServer } from '../../support/server.ts';
import { OUTAGE } from '../../support/unattended.ts';

test('the next run that is foretold behind a spent budget is the one that happens', async () => {
  const clock = new ManualClock('2027-01-04T08:00:00Z');
  const { api, dir } = await testServer({
    clock,
    files: { 'agents/helper.book': 'Helper\n\nBUDGET 1 turn per day\n' },
  });
  const plan = await api.post('agents/helper/plans', { message: 'Look', intervalMs: 5 * HOUR_MS });
  await api.post('agents/helper/plans', { message: 'Later', startsAt: '2027-01-06T09:00:00Z' });
  await api.ended((await api.post(`plans/${plan.id}/run`)).turnId);

  const nextRunAt = '2027-01-05T04:00:00.000Z';
  const waitingFor = { kind: 'budget', until: '2027-01-05T00:00:00.000Z' };
  expect((await api.get('overview')).items).toMatchObject([
    { state: 'out of budget', waitingFor, nextWakeUpAt: nextRunAt },
  ]);
  expect((await api.get('plans')).items).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ dueAt: '2027-01-04T13:00:00.000Z', nextRunAt }),
      expect.objectContaining({ nextRunAt: '2027-01-06T09:00:00.000Z', waitingFor: null }),
    ]),
  );
  expect((await runCli(['status'], { dir })).stdout).toMatch(
    /out of budget +\w+, 5 Jan 2027.*NEEDS YOU.*Helper is out of budget/s,
  );
  expect((await (await addPerson(api, 'dana')).get('needs')).items).toEqual([]);

  for (const outcome of ['skipped', 'skipped', 'skipped', 'fired']) {
    clock.advance(5 * HOUR_MS);
    const dueAt = new Date(clock.now()).toISOString();
    await expect
      .poll(async () => (await api.get(`plans/${plan.id}/slots`)).items)
      .toContainEqual(
        expect.objectContaining(outcome === 'fired' ? { outcome, dueAt: nextRunAt } : { outcome }),
      );
    await expect.poll(async () => (await api.get(`plans/${plan.id}`)).dueAt > dueAt).toBe(true);
  }
});

test('a rate limit that keeps a wake-up waiting is a need, and no next run is promised behind it', async () => {
  const clock = new ManualClock();
  const { api } = await testServer({
    clock,
    script: () => ({
      status: 429,
      body: { error: { message: 'Rate limit reached', code: 'rate_limit_exceeded' } },
    }),
  });
  await api.post('agents/helper/plans', { message: 'Look', intervalMs: HOUR_MS });
  const dana = await addPerson(api, 'dana');
  const chatId = await dana.newChat();
  await dana.until(await dana.send(chatId, 'Hello'), { waitingFor: { kind: 'back-off' } });
  expect((await dana.get('needs')).items).toMatchObject([
    { kind: 'wait', link: `/chats/${chatId}`, needsAction: false },
  ]);

  await api.post(`turns/${(await api.get('turns?state=open')).items[0].id}/cancel`);
  clock.advance(HOUR_MS);
  await expect.poll(async () => (await api.get('needs')).items).toMatchObject([{ kind: 'outage' }]);
  expect((await api.get('overview')).items).toMatchObject([
    { state: 'waiting', waitingFor: { kind: 'outage' }, nextWakeUpAt: null },
  ]);
});

test('a spent budget is a need while the agent also waits for something else', async () => {
  const { api, model } = await testServer({
    clock: new ManualClock(),
    files: { 'agents/helper.book': 'Helper\n\nBUDGET 1 turn per day\n' },
  });
  const plan = await api.post('agents/helper/plans', { message: 'Look', intervalMs: HOUR_MS });
  await api.ended((await api.post(`plans/${plan.id}/run`)).turnId);

  model.script = () => OUTAGE;
  await api.until(await api.send(await api.newChat(), 'Hello'), { waitingFor: { kind: 'back-off' } });
  expect((await api.get('overview')).items).toMatchObject([{ waitingFor: { kind: 'back-off' } }]);
  expect(JSON.stringify((await api.get('needs')).items)).toContain('Helper is out of budget');
});

test('a harness that does not work is found when someone looks, before any turn runs into it', async () => {
  const { api } = await testServer({
    files: { 'agents/helper.book': 'Helper\n\nHARNESS command ./missing\n' },
  });
  await api.post('agents/helper/plans', { message: 'Look', intervalMs: HOUR_MS });

  await expect
    .poll(async () => (await api.get('overview')).items)
    .toMatchObject([{ state: 'on hold', nextWakeUpAt: null }]);
  expect((await api.get('needs')).items).toMatchObject([{ kind: 'hold', needsAction: true }]);
});
