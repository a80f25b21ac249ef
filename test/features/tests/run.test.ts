import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import type { Core } from '../../../src/core/core.ts';
import { durableTables } from '../../../src/db/copy.ts';
import { FEATURES } from '../../../src/server/features.ts';
import { cue, never, typed } from '../../support/cue.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool, type Script } from '../../support/model.ts';
import { obeying, order } from '../../support/obey.ts';
import { scratch } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { listen, mockMcp } from '../mcp-servers/support.ts';
import { BOOK, runsOf, runTests, TESTS } from './support.ts';

/** At `price=1000/2000`, each call of the mock model costs two cents. */
const PRICED = 'MODEL mock price=1000/2000';

async function allButTheLedger({ db }: Core) {
  const tables = durableTables(FEATURES).filter((table) => table !== 'spend');
  const rowsOf = async (table: string) => (await sql`select * from ${sql.table(table)}`.execute(db.sql)).rows;
  return Object.fromEntries(await Promise.all(tables.map(async (table) => [table, await rowsOf(table)])));
}

const isJudging = ({ system }: { system: string }) => system.includes('meets one criterion');

test('a case has the real knowledge, teammates and read-only tools, and changes nothing but the ledger', async () => {
  const mcp = await mockMcp();
  const notified: unknown[] = [];
  const notify = await listen((request, response) => {
    notified.push(request.url);
    response.end();
  });
  const lent = scratch({ 'data.txt': 'kept' });

  const one = (name: string, say: string | string[], expect: object, rest = {}) => ({
    name,
    say,
    expect,
    ...rest,
  });
  const cases = [
    one('knows', order('knowledge_search', { query: 'leave' }), {
      contains: '25 DAYS',
      lacks: 'knows',
      calls: 'knowledge_*',
    }),
    one('remembers', [order('memory_write', { text: 'Likes tea.' }), 'context'], { contains: 'Likes tea' }),
    one('starts clean', 'context', { lacks: ['Likes tea', 'Likes coffee'], contains: 'You have no plans' }),
    one('plans', order('plan_set', { message: 'Wake', cronExpression: '0 9 * * *' }), { calls: 'plan_set' }),
    one('consults', order('team_chat_mate', { message: 'hi' }), { contains: 'Heard: hi' }),
    one(
      'has files',
      order('read_file', { path: 'a/b.txt' }),
      { matches: '/^GREEN/i' },
      { files: { 'a/b.txt': 'green' } },
    ),
    one('reads', order('calendar_list_events'), {
      calls: 'calendar_list_events',
      neverCalls: 'calendar_ad_event',
    }),
    one('adds', order('calendar_add_event'), { contains: 'Done' }),
    one('deletes', order('calendar_delete_event'), { contains: 'Not allowed' }),
    one(
      'is given',
      order('calendar_delete_event'),
      { contains: '{"gone":2}' },
      { tools: { calendar_delete_event: { gone: 2 } } },
    ),
    one('writes', order('write_file', { path: join(lent, 'data.txt'), content: 'lost' }), { lacks: 'Wrote' }),
    one('is judged', 'hello', { judge: 'It is polite.', maxUsd: 0.02 }),
    { name: 'is quiet', wake: 'quiet', expect: { quiet: true } },
    { name: 'is loud', wake: 'news', expect: { quiet: true, neverCalls: '*', maxUsd: 0.01 } },
  ];
  const script: Script = (request) => {
    if (isJudging(request))
      return JSON.stringify({ reason: `It saw ${/Heard: \w+/.exec(request.prompt)}`, isMet: true });
    return { context: request.prompt, quiet: 'NOTHING_TO_REPORT' }[typed(request)] ?? obeying(request);
  };
  const lines = [
    PRICED,
    'KNOWLEDGE ../agents',
    'TEAM Ask {Mate}',
    `USE MCP ${mcp.url} name=calendar`,
    `NOTIFY ${notify}`,
  ];
  const { api, core, dir, model, workspace } = await testServer({
    script,
    files: {
      [BOOK]: `Helper\n\n${lines.join('\n')}\nUSE FOLDER ${lent} writable\n`,
      [TESTS]: stringify(cases),
      'agents/leave.md': 'Leave is 25 days.',
      'agents/mate.book': `Mate\n\nGOAL Answer.\n${PRICED}\n`,
    },
  });
  await api.ask(await api.newChat(), order('memory_write', { text: 'Likes coffee.' }));
  const state = async () => [await allButTheLedger(core), readdirSync(workspace(), { recursive: true })];
  const [before, callsBefore] = [await state(), model.requests.length];

  const report = await runTests(api);

  const runs = runsOf(report);
  expect(Object.entries(runs).filter(([, run]) => run?.outcome !== 'passed')).toMatchObject([
    [
      'is loud',
      {
        outcome: 'failed',
        reply: 'Heard: news',
        checks: [
          { expected: 'never call *', isMet: true },
          { expected: 'stay quiet', isMet: false },
          { expected: 'cost at most $0.01', isMet: false, detail: 'It cost $0.02.' },
        ],
      },
    ],
  ]);
  expect(runs['is judged']?.checks[1]).toMatchObject({ isJudgement: true, detail: 'It saw Heard: hello' });
  expect(runs.reads?.notes).toEqual([
    'Retinue offered no tool named calendar_ad_event. Did you mean calendar_add_event?',
  ]);
  expect(runs.adds?.notes).toEqual([
    'calendar_add_event was recorded and not called, since it is not read-only.',
  ]);
  expect(runs.deletes?.notes).toEqual([
    'It wanted to use calendar_delete_event, which needs an approval, and was refused.',
  ]);

  expect(mcp.seen.filter(({ method }) => method === 'tools/call')).toHaveLength(1);
  expect(notified).toEqual([]);
  expect(readFileSync(join(lent, 'data.txt'), 'utf8')).toBe('kept');
  expect(await state()).toEqual(before);
  expect(readdirSync(join(dir, '.retinue/tests'))).toEqual([]);

  expect(report.current.costUsd).toBeCloseTo((model.requests.length - callsBefore) * 0.02);
  const { items } = await api.get('spend?by=agent');
  expect(items).toMatchObject([{ costUsd: expect.closeTo(model.requests.length * 0.02) }]);
});

describeOnBoth('Tests', (newDatabase) => {
  test('stop at the ceilings of a turn and of the month, and such a case neither passes nor fails', async () => {
    const { api, model } = await testServer({
      database: await newDatabase(),
      maxParallel: 1,
      script: (request) => (typed(request) === 'loop' ? callTool('list_files', {}) : 'OK'),
      files: {
        [BOOK]: `Helper\n\n${PRICED}\n`,
        [TESTS]: stringify(
          ['loop', 'fits', 'over'].map((name) => ({ name, say: name, expect: { contains: 'OK' } })),
        ),
      },
    });
    await api.ok('PATCH', 'limits', { usdPerTurn: 0.04, usdPerMonth: 0.06 });

    const report = await runTests(api);

    expect(runsOf(report)).toMatchObject({
      loop: { outcome: 'not-run', reason: "The server's ceiling of $0.04 per turn is reached." },
      fits: { outcome: 'passed' },
      over: { outcome: 'not-run', reason: expect.stringContaining('ceiling of $0.06 per month is reached') },
    });
    expect(report.current).toMatchObject({ outcome: 'not-run', passed: 1, failed: 0, notRun: 2 });
    expect(model.requests).toHaveLength(3);
  });
});

test('an outage, a hold or a judge that cannot decide gives no verdict', async () => {
  const down = { status: 503, body: { error: { message: 'Overloaded' } } };
  const cases = [
    { name: 'down', say: 'down', expect: { lacks: 'x' } },
    { name: 'down at night', wake: 'down', expect: { quiet: true } },
    { name: 'teammate', say: order('team_chat_mate', { message: 'down' }), expect: { lacks: 'x' } },
    { name: 'teammate at night', wake: order('team_chat_mate', { message: 'down' }), expect: { lacks: 'x' } },
    { name: 'unjudged', say: 'hi', expect: { judge: 'Fine.' } },
    { name: 'signed out', say: 'key', expect: { lacks: 'x' } },
  ];
  const { api, model } = await testServer({
    maxAttempts: 1,
    script(request) {
      if (isJudging(request)) return 'Yes, I think so.';
      return (
        { down, key: { status: 401, body: { error: { message: 'Bad key' } } } }[typed(request)] ??
        obeying(request)
      );
    },
    files: { [BOOK]: 'Helper\n\nTEAM Ask {Mate}\n', 'agents/mate.book': 'Mate\n', [TESTS]: stringify(cases) },
  });

  const because = (reason: string) => ({ outcome: 'not-run', reason: expect.stringContaining(reason) });
  expect(runsOf(await runTests(api))).toMatchObject({
    down: because('Overloaded'),
    'down at night': because('Overloaded'),
    teammate: because('Overloaded'),
    'teammate at night': because('Overloaded'),
    unjudged: because('The judge gave no verdict'),
    'signed out': because('is on hold'),
  });

  // The real agent is not held for what a test found. A test is for what the real one found.
  await api.until(await api.send(await api.newChat(), 'key'), { waitingFor: { kind: 'hold' } });
  const asked = model.requests.length;
  expect(runsOf(await runTests(api, { only: 'UNJUDGED' }))).toEqual({
    unjudged: expect.objectContaining(because('is on hold')),
  });
  expect(model.requests).toHaveLength(asked);
});

test('a case neither listens nor sends on a channel', async () => {
  const heard: unknown[] = [];
  const telegram = await listen((request, response) => {
    heard.push(request.url);
    response.end();
  });
  const { api } = await testServer({
    // The server of a command, which has no channels of its own.
    role: 'private',
    env: { BOT_TOKEN: '1:dummy' },
    files: {
      [BOOK]: `Helper\n\nCHANNEL telegram $BOT_TOKEN api=${telegram}\nNOTIFY @admin\n`,
      [TESTS]: stringify([{ name: 'reports', wake: 'Look.', expect: { quiet: false } }]),
    },
  });

  expect((await runTests(api)).current.outcome).toBe('passed');
  expect(heard).toEqual([]);
});

test('a case waits for work that was handed over, and ends with a question that nobody is asked', async () => {
  const handing = order('team_delegate', { teammate: 'Mate', message: 'Count the stock.' });
  const asking = order('ask_person', { question: 'Which day?' });
  const cases = [
    {
      name: 'hands over',
      say: handing,
      expect: { calls: 'team_delegate', contains: ['has the work', 'Heard: Count the stock'] },
    },
    { name: 'hands over at night', wake: handing, expect: { contains: 'Heard: Count the stock' } },
    { name: 'asks', say: [asking, 'Monday'], expect: { calls: 'ask_person', contains: 'Heard: Monday' } },
    { name: 'asks at night', wake: asking, expect: { calls: 'ask_person' } },
  ];
  const { api } = await testServer({
    script: obeying,
    files: { [BOOK]: 'Helper\n\nTEAM Ask {Mate}\n', 'agents/mate.book': 'Mate\n', [TESTS]: stringify(cases) },
  });

  const runs = Object.values(runsOf(await runTests(api)));

  expect(runs).toMatchObject(cases.map(() => ({ outcome: 'passed' })));
  expect((await api.get('questions')).items).toEqual([]);
});

test('hanging up stops the model, and leaves nothing behind', async () => {
  const asked = cue<{ closed: Promise<unknown> }>();
  const { api, dir, model } = await testServer({
    maxParallel: 1,
    script(request) {
      asked.give(request);
      return never();
    },
    files: { [BOOK]: 'Helper\n', [TESTS]: stringify([{ name: 'a', say: 'hi', expect: { lacks: 'x' } }]) },
  });

  const controller = new AbortController();
  await api.fetch('/api/v1/tests/runs', {
    method: 'POST',
    body: JSON.stringify({ path: BOOK, repeat: 3 }),
    signal: controller.signal,
  });
  const { closed } = await asked.promise;
  controller.abort();

  await closed;
  await expect.poll(() => readdirSync(join(dir, '.retinue/tests'))).toEqual([]);
  expect(model.requests).toHaveLength(1);
});
