import { expect, test } from 'vitest';
import { activityByDay } from '../../../src/features/status/activity.ts';
import type { Turn } from '../../../src/core/turns/turn.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { testServer } from '../../support/server.ts';

describeOnBoth('activity', (newDatabase) => {
  test("days are the zone's, a chain counts once, and an unknown cost is not zero", async () => {
    const { api, core } = await testServer({ database: await newDatabase() });
    const chatId = await api.newChat();
    const turnWith = async (fields: Partial<Turn>): Promise<string> => {
      const { turnId } = await api.ask(chatId, 'Hi');
      await core.db.write((tx) => tx.sql.updateTable('turns').set(fields).where('id', '=', turnId).execute());
      return turnId;
    };

    const lastDays = async () =>
      (await activityByDay(core.db, { days: 5, timeZone: 'Asia/Kathmandu' })).filter(({ turns }) => turns);
    const yesterday = (await activityByDay(core.db, { days: 2, timeZone: 'Asia/Kathmandu' }))[0]?.date;
    const midnight = Date.parse(`${yesterday}T00:00+05:45`);

    await turnWith({ createdAt: midnight - 1 });
    const rootId = await turnWith({
      createdAt: midnight,
      inputTokens: 3e9,
      costUsd: 0.75,
      lane: 'unattended',
    });
    await turnWith({ createdAt: midnight + 1, rootId, costUsd: 0.25, state: 'failed' });

    expect(await lastDays()).toMatchObject([
      { turns: 1, inputTokens: 10, outputTokens: 5, costUsd: null, unpricedTurns: 1 },
      {
        date: yesterday,
        turns: 2,
        unattendedTurns: 1,
        failedTurns: 1,
        inputTokens: 3e9,
        costUsd: 0.75,
        unpricedTurns: 0,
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
