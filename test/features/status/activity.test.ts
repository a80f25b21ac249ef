import { expect, test } from 'vitest';

import { activityByDay } from '../../../src/features/status/activity.ts';
import { ManualClock } from '../../support/clock.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { testServer } from '../../support/server.ts';
import { nudge, OUTAGE } from '../../support/unattended.ts';

describeOnBoth('activity', (newDatabase) => {
  test("days are the zone's, and an unknown cost is not zero", async () => {
    const clock = new ManualClock('2027-01-03T23:59:59.999+05:45');
    const { api, core, model } = await testServer({
      database: await newDatabase(),
      clock,
      maxAttempts: 1,
      model: 'gpt-5',
    });
    model.usage = {};
    await api.ask(await api.newChat(), 'Hi');

    clock.advance(1);
    model.usage = { prompt_tokens: 3e9, completion_tokens: 5, cost: 0.75 };
    await api.ended(await nudge(api));
    model.script = () => OUTAGE;
    await api.ended(await api.send(await api.newChat(), 'Hi'));

    expect(await activityByDay(core.db, { days: 2, timeZone: 'Asia/Kathmandu' })).toMatchObject([
      { date: '2027-01-03', turns: 1, inputTokens: 0, outputTokens: 0, costUsd: null, unpricedTurns: 1 },
      {
        date: '2027-01-04',
        turns: 2,
        unattendedTurns: 1,
        failedTurns: 1,
        inputTokens: 3e9,
        costUsd: 0.75,
        unpricedTurns: 1,
      },
    ]);

    const { days } = await api.get('activity?agent=helper&days=30');
    expect(days).toHaveLength(30);
    expect(days[0]).toMatchObject({ turns: 0, costUsd: 0 });
  });
});

test('the log is read newest first, and text in an entry cannot pass for another', async () => {
  const { api, core } = await testServer();
  core.log.info('first');
  core.log.warn('second\n2027-01-01T00:00:00.000Z error forged');

  expect((await api.get('logs?limit=2')).items).toMatchObject([
    { level: 'warn', text: 'second\n2027-01-01T00:00:00.000Z error forged' },
    { level: 'info', text: 'first' },
  ]);
  expect((await api.call('GET', 'logs?name=../server')).status).toBe(400);
});
