import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../src/base/clock.ts';
import { ManualClock } from '../../support/clock.ts';
import { cue, typed } from '../../support/cue.ts';
import { describeOnBoth, describeOnPostgres } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { testServer } from '../../support/server.ts';
import { mockServices } from '../../support/services.ts';
import { turnsOf } from '../../support/unattended.ts';
import { helperWith } from '../plans/rig.ts';
import { withHook } from './rig.ts';

const numbersIn = (text: string) =>
  Array.from(text.matchAll(/^Delivery (\d+),/gm), ([, number]) => Number(number));
const countdown = (from: number, to: number) => Array.from({ length: from - to + 1 }, (_, at) => from - at);

describeOnBoth('A backlog', (newDatabase) => {
  test('of 180 deliveries in three minutes costs no report, and the next alert is answered that day', async () => {
    const [clock, services] = [new ManualClock(), await mockServices()];
    const files = helperWith(`NOTIFY ${services.urlOf('webhook')}\n\nSCHEDULE every day at 18:00\nReport.`);
    const { api, model, call, deliveries } = await withHook(
      {},
      { clock, files, database: await newDatabase() },
    );
    const open = async () => (await api.get('turns?state=open')).items;

    for (let minute = 0; minute < 3; minute++) {
      const answers = await Promise.all(Array.from({ length: 60 }, () => call('CPU is high')));
      expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([202]));
      await expect.poll(open).toMatchObject([{ waitingFor: { kind: 'budget' } }]);
      clock.advance(MINUTE_MS);
    }
    const alone = model.requests.length;
    expect(alone).toBe(16);
    const told = (await services.json(alone + 1)).filter(({ type }) => type === 'budget');
    expect(told).toMatchObject([{ data: { title: 'Helper has webhook deliveries waiting' } }]);

    const alert = await call('The database is down');
    clock.advanceTo('2027-01-04T10:00Z');
    expect(await api.ended(alert.turnId)).toMatchObject({ state: 'answered' });
    const digest = typed(await model.request(alone));
    expect(digest).toMatch(/Delivery 181, .*\n```\nThe database is down/);
    expect(numbersIn(digest)).toEqual(countdown(181, alone + 1));
    expect(await deliveries()).toMatchObject(Array(181).fill({ turn: { state: 'answered' } }));

    clock.advanceTo('2027-01-04T18:00Z');
    expect(typed(await model.request(alone + 1))).toBe('Report.');
  });

  test('leaves the plans their turns, today and as the next day begins', async () => {
    const clock = new ManualClock();
    const files = helperWith('BUDGET 3 turns per day\n\nSCHEDULE 0 0,12,18 * * *\nReport.');
    const { api, model, call, write } = await withHook({}, { clock, files, database: await newDatabase() });

    await api.ended((await call('One')).turnId);
    const { turnId } = await call('Two');
    await api.until(turnId, {
      waitingFor: { message: expect.stringContaining("kept for the agent's plans") },
    });
    expect((await call('Three')).turnId).toBe(turnId);

    for (const [at, time] of ['04T12:00', '04T18:00', '05T00:00'].entries()) {
      clock.advanceTo(`2027-01-${time}Z`);
      expect(typed(await model.request(at + 1))).toBe('Report.');
      await expect
        .poll(async () => (await api.get('turns?state=open')).items)
        .toMatchObject([{ id: turnId, waitingFor: { kind: 'budget' } }]);
    }

    await write(helperWith('BUDGET 4 turns per day\n\nSCHEDULE 0 0,12,18 * * *\nReport.'));
    expect(typed(await model.request(4))).toMatch(/Three.*Two/s);
  });

  test('that was queued before its cost was known is gathered into one turn', async () => {
    const [clock, first] = [new ManualClock(), cue()];
    const setup = { clock, files: helperWith('BUDGET 10 tokens per day'), script: () => first.promise };
    const { api, model, call, deliveries } = await withHook({}, { ...setup, database: await newDatabase() });
    const turnIds = [];
    for (const text of ['One', 'Two', 'Three', 'Four']) turnIds.push((await call(text)).turnId);

    first.give('Seen.');
    await api.until(turnIds[1], { waitingFor: { kind: 'budget' } });
    expect(await api.turn(turnIds[3])).toMatchObject({ state: 'cancelled', error: { code: 'merged' } });
    expect((await deliveries())[0]).toMatchObject({ preview: 'Four', turn: { id: turnIds[1] }, turnSize: 3 });

    clock.advance(DAY_MS);
    await api.ended(turnIds[1]);
    expect(model.requests.map(typed).map(numbersIn)).toEqual([[], [4, 3, 2]]);
  });
});

describeOnPostgres('Two servers', (postgres) => {
  test('give the agent each delivery once, though it comes to both while turns are claimed', async () => {
    const database = await postgres().createDatabase();
    const first = await withHook({}, { database, files: helperWith('BUDGET 5 turns per day') });
    const second = await testServer({ database, dir: first.dir });
    const urls = [first, second].map(({ api }) => api.url + new URL(first.hook.url).pathname);
    const bodies = countdown(30, 1).map((number) => `Alarm ${number}.`);

    await Promise.all(
      bodies.flatMap((body) =>
        urls.map((url) => fetch(url, { method: 'POST', body, headers: { 'idempotency-key': body } })),
      ),
    );
    await first.write(helperWith('BUDGET 100 turns per day'));
    await expect
      .poll(first.deliveries)
      .toMatchObject(Array(30).fill({ repeats: 1, turn: { state: 'answered' } }));

    const heard = [first, second].flatMap(({ model }) => model.requests.map(typed)).join();
    expect(heard.match(/Alarm \d+\./g)?.sort()).toEqual(bodies.sort());
  });
});

test('a budget in tokens keeps for a plan what its wake-ups have been taking', async () => {
  const clock = new ManualClock();
  const files = helperWith('BUDGET 1000 tokens per day\n\nSCHEDULE 0 9,17 * * *\nReport.');
  const { api, model, call } = await withHook({}, { clock, files });

  model.usage = { prompt_tokens: 400, completion_tokens: 0 };
  clock.advance(HOUR_MS);
  await expect.poll(() => turnsOf(api)).toMatchObject([{ state: 'answered' }]);

  await api.until((await call('Alarm')).turnId, {
    waitingFor: { message: expect.stringContaining('plans') },
  });
  clock.advanceTo('2027-01-04T17:00Z');
  expect(typed(await model.request(1))).toBe('Report.');
});

test('a digest is bounded, and the agent can read whatever it left out', async () => {
  const { api, model, hook, call, write } = await withHook(
    {},
    { files: helperWith('BUDGET 0 turns per day') },
  );
  const bodyOf = (number: number) => `${'Trace. '.repeat(7000)}End of ${number}`;
  let turnId = '';
  for (let number = 1; number <= 30; number++) ({ turnId } = await call(bodyOf(number)));

  const reads = [{ from: 10 }, { number: 1 }, { number: 1, offset: 40_000 }];
  model.script = ({ toolResults: { length } }) =>
    reads[length] ? callTool('webhook_read', reads[length]) : 'Read.';
  await write(helperWith('BUDGET 1 turn per day'));
  await api.ended(turnId);

  const last = await model.request(3);
  expect(typed(last).length).toBeLessThan(45_000);
  expect(numbersIn(typed(last))).toEqual(countdown(30, 12));
  expect(typed(last)).toContain('Call webhook_read with {"from": 11}');
  expect(numbersIn(last.toolResults[0] ?? '')).toEqual(countdown(10, 1));
  expect(last.toolResults.slice(1)).toEqual([
    expect.stringContaining('offset 40000'),
    expect.stringContaining('End of 1\n'),
  ]);
  expect((await api.get(`hooks/${hook.id}/deliveries/1`)).body).toBe(bodyOf(1));
});

test("what the server's monthly ceiling holds up is a digest too, which an admin can let go on", async () => {
  const clock = new ManualClock();
  const { api, model, call } = await withHook({}, { clock, files: helperWith('MODEL mock price=1000000/0') });
  await api.ok('PATCH', 'limits', { usdPerMonth: 10, usdPerTurn: null });
  await api.ended((await call('One')).turnId);

  const { turnId } = await call('Two');
  await api.until(turnId, { waitingFor: { kind: 'budget', until: '2027-02-01T00:00:00.000Z' } });
  expect((await call('Three')).turnId).toBe(turnId);

  await api.post(`turns/${turnId}/continue`);
  expect(numbersIn(typed(await model.request(1)))).toEqual([3, 2]);
});
