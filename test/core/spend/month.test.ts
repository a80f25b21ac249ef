import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../../src/base/clock.ts';
import { ManualClock } from '../../support/clock.ts';
import { describeOnPostgres } from '../../support/databases.ts';
import { callTool, type Script } from '../../support/model.ts';
import { addPerson } from '../../support/people.ts';
import { testServer } from '../../support/server.ts';
import { turnsOf, usageLimit } from '../../support/unattended.ts';

const CALL_USD = 0.25;
/** February 2027 begins on a Monday, and has four whole weeks. */
const START = Date.parse('2027-02-01T00:00Z');
const LIMITS = { usdPerTurn: 2, usdPerMonth: 30, usdPerPersonPerMonth: 5 };

const FILES = {
  'agents/looper.book': `Looper\nMODEL looper\nBUDGET $1 per day
SCHEDULE 0 1 * * *\nRead it all.\n\nSCHEDULE 0 1 * * *\nRead it again.\n`,
  'agents/alerts.book': 'Alerts\nMODEL alerts\nBUDGET $2 per week\n',
  'agents/helper.book': 'Helper\nMODEL helper\n',
};

describeOnPostgres('A month on two nodes', (postgres) => {
  test("of loops, bursts and usage limits ends with the provider's own bill, and under every ceiling", async () => {
    const clock = new ManualClock('2027-02-01T00:00Z');
    const bill: { model: string; day: number; node: number }[] = [];
    let [quota, refusals] = [Number.POSITIVE_INFINITY, 0];

    const providerOf =
      (node: number): Script =>
      ({ body: { model }, toolResults }) => {
        if (quota-- <= 0) {
          refusals++;
          return usageLimit(3 * 3600);
        }
        bill.push({ model, node, day: Math.floor((clock.now() - START) / DAY_MS) });
        return model === 'alerts' && toolResults[0] ? 'Seen.' : callTool('read_file', { path: 'log' });
      };

    const shared = { database: await postgres().createDatabase(), clock, maxParallel: 1 };
    const server = await testServer({ ...shared, files: FILES, script: providerOf(0) });
    const { api } = server;
    await api.ok('PATCH', 'limits', LIMITS);
    const worker = await testServer({ ...shared, dir: server.dir, role: 'worker', script: providerOf(1) });
    for (const { model } of [server, worker]) {
      model.usage = { prompt_tokens: 1000, completion_tokens: 10, cost: CALL_USD };
    }

    const dana = await addPerson(api, 'dana');
    const hooks = [
      await api.post('agents/alerts/hooks', { label: 'a' }),
      await api.post('agents/alerts/hooks', { label: 'b' }),
    ];

    /** Whether all that could happen by now has happened. */
    async function isCalm() {
      const { db, gate } = server.core;
      const plans = await db.sql.selectFrom('plans').select('checkAt').execute();
      const open = await db.sql.selectFrom('turns').selectAll().where('endedAt', 'is', null).execute();
      const isDue = (time: number | null) => time !== null && time <= clock.now();
      return (
        !plans.some(({ checkAt }) => isDue(checkAt)) &&
        !open.some(
          ({ state, resumeAt, readyAt, agentId }) =>
            state === 'running' || isDue(resumeAt) || (isDue(readyAt) && !gate.blockerOf(agentId)),
        )
      );
    }
    const calm = () => expect.poll(isCalm, { interval: 5 }).toBe(true);

    for (let day = 0; day < 28; day++) {
      quota = day % 6 === 2 ? 2 : Number.POSITIVE_INFINITY;
      clock.advance(START + day * DAY_MS + HOUR_MS - clock.now());

      if (day % 4 === 0) {
        const burst = [1, 2, 3].flatMap((number) =>
          hooks.map(({ url }) => ({ url, body: `Alert ${day}.${number}` })),
        );
        await Promise.all(burst.map(({ url, body }) => fetch(url, { method: 'POST', body })));
      }
      if (day % 5 === 0) await dana.send(await dana.newChat(), 'Read it all.');
      await calm();

      // An admin who finds a plan's turn stopped gives it up, and the plan starts the same loop again.
      for (const { id, source } of (await api.get('turns?state=stopped')).items) {
        if (source === 'wake-up') await api.post(`turns/${id}/cancel`);
      }
    }

    const usd = (matches: (call: (typeof bill)[number]) => boolean) => bill.filter(matches).length * CALL_USD;
    const booked = (await api.get('spend?by=model&from=2027-02-01&to=2027-03-01')).items;
    for (const model of ['looper', 'alerts', 'helper']) {
      const costUsd = usd((call) => call.model === model);
      const inputTokens = (costUsd / CALL_USD) * 1000;
      expect(booked).toContainEqual(expect.objectContaining({ key: model, costUsd, inputTokens }));
    }

    // Each amount is a whole number of calls, so only turns that run side by side can pass it: by one call each.
    const expectHeld = (spent: number, amount: number, sideBySide: number) => {
      expect(spent).toBeGreaterThanOrEqual(amount);
      expect(spent).toBeLessThanOrEqual(amount + (sideBySide - 1) * CALL_USD);
    };
    const most = (periodDays: number, model: string) =>
      Math.max(
        ...bill.map(({ day }) =>
          usd(
            (call) =>
              call.model === model && Math.floor(call.day / periodDays) === Math.floor(day / periodDays),
          ),
        ),
      );

    expectHeld(most(1, 'looper'), 1, 2);
    expectHeld(most(7, 'alerts'), 2, 2);
    expectHeld(most(28, 'helper'), LIMITS.usdPerPersonPerMonth, 1);
    expectHeld(
      usd(() => true),
      LIMITS.usdPerMonth,
      3,
    );
    const turns: { usage: { costUsd: number } | null }[] = await turnsOf(api);
    expectHeld(Math.max(...turns.map(({ usage }) => usage?.costUsd ?? 0)), LIMITS.usdPerTurn, 1);

    expect(refusals).toBeGreaterThan(2);
    expect(new Set(bill.map(({ node }) => node))).toEqual(new Set([0, 1]));
  });
});
