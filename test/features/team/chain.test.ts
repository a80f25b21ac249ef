import { expect, test } from 'vitest';
import { ManualClock } from '../../support/clock.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { testServer } from '../../support/server.ts';
import { ask, books, cast, consult, cue, nameIn, PAIR, relay, stall, start, turnsOf } from './cast.ts';

const TEN = Array.from({ length: 10 }, (_, index) => `Mate${index}`);
const teamOf = (names: string[]) => `TEAM ${names.map((name) => `{${name}}`).join(', ')}`;

describeOnBoth('A chain', (newDatabase) => {
  const server = async (setup: Parameters<typeof testServer>[0]) =>
    testServer({ database: await newDatabase(), maxParallel: 1, ...setup });

  test('goes three deep on one slot, past a queued message, and no deeper', async () => {
    const { api, model } = await server({
      files: books({ A: 'TEAM {B}', B: 'TEAM {C}', C: 'TEAM {D}', D: 'TEAM {E}', E: '', Other: '' }),
      script: cast({ A: relay('B'), B: relay('C'), C: relay('D'), D: relay('E') }),
    });
    const { chat, turn } = await start(api, 'a');
    await model.request(0);
    await api.ended((await start(api, 'other')).turn);

    expect(model.requests.map(nameIn).join(' ')).toBe('A B C D D C B A Other');
    expect(await api.texts(chat, 'agent')).toEqual([expect.stringContaining('at most 3 deep')]);
    expect(await api.turn(turn)).toMatchObject({ usage: { inputTokens: 80, outputTokens: 40 } });
  });

  test('round a ring of agents is refused where it would close', async () => {
    const { api } = await server({
      files: books({ A: 'TEAM {B}', B: 'TEAM {C}', C: 'TEAM {A}' }),
      script: cast({ A: relay('B'), B: relay('C'), C: relay('A') }),
    });

    expect((await ask(api, 'a')).text).toMatch(/^A is waiting for your answer.*cycle/);
    expect(await turnsOf(api, 'a')).toHaveLength(1);
  });

  test('fans out to ten at once where there is room, and refuses an eleventh', async () => {
    const mates = cue();
    const names = [...TEN, 'Extra'];
    const { api, model } = await server({
      files: books({ Boss: teamOf(names), ...Object.fromEntries(names.map((name) => [name, ''])) }),
      maxParallel: 10,
      script: (request) => (nameIn(request) === 'Boss' ? relay(...names)(request) : mates.part()),
    });
    const { chat, turn } = await start(api);

    await model.request(10);
    mates.give('Yes');
    await api.ended(turn);

    const [reply = ''] = await api.texts(chat, 'agent');
    expect(reply.split('|').sort()).toEqual([
      expect.stringContaining('allowance of 10'),
      ...TEN.map(() => 'Yes'),
    ]);
  });

  test('shares one allowance among its branches, which a retry does not refill', async () => {
    const { api, model } = await server({
      files: books({ Boss: 'TEAM {Left} {Right}', Left: 'TEAM {Clerk}', Right: 'TEAM {Clerk}', Clerk: '' }),
      script: cast({
        Boss: (request) => (request.toolResults.length > 0 ? stall() : relay('Left', 'Right')(request)),
        Left: relay(...Array(6).fill('Clerk')),
        Right: relay(...Array(6).fill('Clerk')),
      }),
    });
    const { chat, turn } = await start(api);
    await expect.poll(() => model.requests.filter((request) => nameIn(request) === 'Boss')).toHaveLength(2);
    expect(await turnsOf(api, 'clerk')).toHaveLength(8);

    model.script = relay('Left');
    await api.post(`turns/${turn}/cancel`);
    await api.post(`turns/${turn}/retry`);
    await api.until(turn, { state: 'answered' });
    expect(await api.texts(chat, 'agent')).toEqual([expect.stringContaining('is spent')]);
  });

  test('is cancelled to its end with its first turn', async () => {
    const { api, model } = await server({
      files: books({ A: 'TEAM {B}', B: 'TEAM {C}', C: '' }),
      script: cast({ A: relay('B'), B: relay('C'), C: stall }),
    });
    const { turn } = await start(api, 'a');
    const last = await model.request(2);

    await api.post(`turns/${turn}/cancel`);
    await last.closed;
    for (const agent of ['b', 'c']) {
      expect(await turnsOf(api, agent)).toMatchObject([
        { state: 'cancelled', error: { code: 'caller_gone' } },
      ]);
    }
  });
});

test('two agents that acknowledge everything exchange one message', async () => {
  const { api, model, core } = await testServer({
    files: books({ Ping: 'TEAM {Pong}', Pong: 'TEAM {Ping}' }),
    script: (request) =>
      request.toolResults.length > 0
        ? 'Acknowledged'
        : consult(nameIn(request) === 'Ping' ? 'Pong' : 'Ping', 'Acknowledged'),
  });
  expect((await ask(api, 'ping')).text).toBe('Acknowledged');

  await core.worker.drain();
  expect(model.requests.map(nameIn)).toEqual(['Ping', 'Pong', 'Pong', 'Ping']);
  for (const agent of ['ping', 'pong']) {
    expect(await turnsOf(api, agent)).toMatchObject([{ state: 'answered' }]);
  }
});

test('two agents may consult each other at the same time', async () => {
  const { api } = await testServer({
    files: books({ Ping: 'TEAM {Pong}', Pong: 'TEAM {Ping}' }),
    script: (request) =>
      request.prompt.includes('from your teammate')
        ? nameIn(request)
        : relay(nameIn(request) === 'Ping' ? 'Pong' : 'Ping')(request),
  });
  expect(await Promise.all([ask(api, 'ping'), ask(api, 'pong')])).toMatchObject([
    { text: 'Pong' },
    { text: 'Ping' },
  ]);
});

test('an agent that calls itself is refused', async () => {
  const { api } = await testServer({
    files: { ...PAIR, ...books({ Boss: 'TEAM {Boss} and {Lawyer}' }) },
    script: relay('Boss'),
  });

  expect((await ask(api)).text).toBe('There is no tool named "team_chat_boss".');
  expect(await turnsOf(api, 'boss')).toHaveLength(1);
});

test("an unattended chain counts against its first agent's budget, and not the teammate's", async () => {
  // A book with a budget reviews its goal when it is first read.
  const { api } = await testServer({
    files: books({ Boss: 'TEAM {Lawyer}\nBUDGET 1000 tokens per month', Lawyer: '' }),
    clock: new ManualClock(),
    script: cast({ Boss: relay('Lawyer') }),
  });
  await expect.poll(() => turnsOf(api, 'boss')).toMatchObject([{ source: 'review', state: 'answered' }]);

  const budgetsOf = async (agent: string) => (await api.get(`agents/${agent}/budgets`)).items;
  expect(await budgetsOf('boss')).toMatchObject([{ unit: 'tokens', spent: 45 }]);
  expect(await budgetsOf('lawyer')).toMatchObject([{ unit: 'turns', spent: 0 }]);
});
