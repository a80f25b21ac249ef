import { expect, test } from 'vitest';
import { notesOnCost } from '../../../src/api.ts';
import { DAY_MS, HOUR_MS } from '../../../src/base/clock.ts';
import { runCli } from '../../support/cli.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { testServer } from '../../support/server.ts';
import { helperWith, planRig } from '../plans/rig.ts';

const costing = (cost: number) => ({ prompt_tokens: 100, completion_tokens: 5, cost });

test("spending is added up over the calendar periods of the server's zone, for all agents or one", async () => {
  const files = { ...helperWith(''), 'agents/clerk.book': 'Clerk\n' };
  const { api, clock, model } = await planRig({ files, timeZone: 'Asia/Tokyo' });
  const spend = async (agent: string, cost: number) => {
    model.usage = costing(cost);
    await api.ask(await api.newChat(agent), 'Hello');
  };
  const costs = async (query: string) =>
    (await api.get(`spend?${query}`)).items.map(
      ({ name, costUsd }: Record<string, string>) => `${name} ${costUsd}`,
    );

  // In Tokyo, these are the last minute of January, a Sunday, and the first minutes of Monday and Tuesday.
  clock.advanceTo('2027-01-31T14:59Z');
  await spend('helper', 1);
  clock.advanceTo('2027-01-31T15:00Z');
  await spend('helper', 2);
  clock.advanceTo('2027-02-01T15:00Z');
  await spend('clerk', 4);

  expect(await costs('period=day')).toEqual(['Clerk 4']);
  expect(await costs('period=last-day')).toEqual(['Helper 2']);
  expect(await costs('period=week')).toEqual(['Clerk 4', 'Helper 2']);
  expect(await costs('period=last-month')).toEqual(['Helper 1']);
  expect(await costs('by=model&agent=helper')).toEqual(['mock 3']);
  expect(await costs('by=plan&period=month')).toEqual(['Not from a plan 6']);
  for (const query of ['period=day&from=2027-01-01', 'from=2027-01-02&to=2027-01-01']) {
    expect((await api.call('GET', `spend?${query}`)).body.error.code).toBe('invalid_span');
  }
});

test('no name runs as a formula in the CSV, whichever sign a spreadsheet splits its lines on', async () => {
  const names = ['=1+1', '@SUM(A1)', '-2+3', 'Příliš, "a"; =A1'];
  const files = Object.fromEntries(names.map((name, at) => [`agents/${at}.book`, `${name}\n`]));
  const { api, model } = await testServer({ files });
  for (const [at, name] of names.entries()) {
    const { id } = (await api.get('agents')).items.find((agent: { name: string }) => agent.name === name);
    model.usage = costing(0.4 - at / 10);
    await api.ask(await api.newChat(id), 'Hello');
  }

  const response = await api.fetch('/api/v1/spend?format=csv&limit=1');
  expect(response.headers.get('content-disposition')).toBe('attachment; filename="spend-by-agent.csv"');
  const [heading, ...lines] = Buffer.from(await response.arrayBuffer())
    .toString()
    .split('\r\n');
  expect(heading).toMatch(/^\uFEFFkey,name,turns,inputTokens,cachedTokens,outputTokens,costUsd,/);
  expect(lines.map((line) => line.replace(/^[\w-]+,/, ''))).toEqual([
    "'=1+1,1,100,0,5,0.4,0,0,0",
    "'@SUM(A1),1,100,0,5,0.3,0,0,0",
    "'-2+3,1,100,0,5,0.2,0,0,0",
    `"Příliš, ""a"";' =A1",1,100,0,5,0.1,0,0,0`,
    '',
  ]);
});

describeOnBoth('The forecast', (newDatabase) => {
  test("gives each plan's runs, and their cost once it has a history", async () => {
    const { api, clock, model, set, recorded } = await planRig({ database: await newDatabase() });
    const forecast = async () => (await api.get('forecast')).items;
    const draft = async (fields: object) =>
      (await api.post('plans/preview', { schedule: 'every 12 hours', agent: 'helper', ...fields })).forecast;

    const daily = await set({ schedule: 'every day at 9:00' });
    const few = await set({ message: 'Few.', schedule: 'every Friday at 9:00', maxRunCount: 3 });
    await api.post(`plans/${(await set({ message: 'Paused.', intervalMs: HOUR_MS })).id}/pause`);
    expect(await forecast()).toMatchObject([
      { planId: daily.id, agentId: daily.agentId, name: 'Helper: Check.', runs: 30, costUsd: null },
      { planId: few.id, runs: 3, costUsd: null },
    ]);
    expect(await draft({})).toMatchObject({ runs: 60, costUsd: null, isBorrowed: false });

    model.usage = costing(0.25);
    clock.advance(HOUR_MS);
    await recorded(daily.id, 'answered');
    model.usage = costing(0.75);
    clock.advance(DAY_MS);
    await recorded(daily.id, 'answered', 'answered');
    await api.ask(await api.newChat(), 'A chat is no part of it.');

    expect(await forecast()).toMatchObject([
      { runs: 30, costUsd: 15 },
      { runs: 3, costUsd: null },
    ]);
    expect(await draft({ planId: daily.id })).toMatchObject({ runs: 60, costUsd: 30, isBorrowed: false });
    expect(await draft({ endsAt: '2027-01-07T09:00Z' })).toMatchObject({
      runs: 4,
      costUsd: 2,
      isBorrowed: true,
    });
    expect((await api.get('spend?by=plan')).items[0]).toMatchObject({ name: 'Helper: Check.', costUsd: 1 });
  });
});

test('the forecast of a gated plan goes by how often its command has let it fire', async () => {
  const files = {
    ...helperWith('SCHEDULE every hour\nWHEN ./news.sh\nLook.'),
    'agents/news.sh': '#!/bin/sh\nif [ ! -e told ]; then echo News; : > told; fi\n',
  };
  const { api, clock, plans, recorded } = await planRig({ files });
  const [{ id }] = await plans();

  for (const record of [['answered'], ['answered', 'skipped']]) {
    clock.advance(HOUR_MS);
    await recorded(id, ...record);
  }
  expect((await api.get('forecast')).items).toMatchObject([{ runs: 360 }]);
});

test('"retinue spend" charts the costs, marks an unknown price, and gives CSV and the forecast', async () => {
  const files = {
    ...helperWith('SCHEDULE every day at 9:00\nReport.'),
    'agents/clerk.book': 'Clerk\nMODEL gemini-of-tomorrow\n',
  };
  const { server, api, model } = await planRig({ files });
  const spend = async (...args: string[]) => (await runCli(['spend', ...args], { dir: server.dir })).stdout;
  model.usage = costing(3);
  await api.ask(await api.newChat(), 'Hello');
  model.usage = { prompt_tokens: 100_000, completion_tokens: 0 };
  await api.ask(await api.newChat('clerk'), 'Hello');

  const [table, csv, forecast] = await Promise.all([
    spend(),
    spend('helper', '--by', 'model', '--csv'),
    spend('--forecast'),
  ]);
  expect(table).toMatch(/^Helper +1 +100 +0 +5 +\$3\.00 +█{12}\nClerk +1 +100,000 +0 +0 +\$1\.50\* +█{6}\n/m);
  expect(table).toContain('$4.50 this month.\n* $1.50 is counted at a high rate');
  expect(csv).toMatch(/^\uFEFFkey,.*\r\nmock,mock,1,100,0,5,3,0,0,0\r\n$/);
  expect(forecast).toMatch(/^Helper: Report\. +30 +unknown\n\nThe cost of 1 plan is unknown/m);
});

test("a subscription's estimates are kept apart in the breakdown, the days and the forecast", async () => {
  const { server, api, clock, model, set, recorded } = await planRig();
  const { id } = await set({ schedule: 'every day at 9:00' });
  model.usage = costing(0.5);
  clock.advance(HOUR_MS);
  await recorded(id, 'answered');
  await server.core.db.write((tx) => tx.sql.updateTable('spend').set({ isBilled: 0 }).execute());

  expect((await api.get('spend')).items).toMatchObject([{ costUsd: 0.5, estimatedUsd: 0.5, guessedUsd: 0 }]);
  expect((await api.get('activity?days=1')).days).toMatchObject([{ estimatedUsd: 0.5 }]);
  expect(notesOnCost((await api.get('forecast')).items)).toEqual([
    '$15.00 is an estimate for a subscription, and is not billed.',
  ]);
});
