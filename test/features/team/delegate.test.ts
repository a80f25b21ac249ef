import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DAY_MS } from '../../../src/base/clock.ts';
import type { Api } from '../../support/api.ts';
import { ManualClock } from '../../support/clock.ts';
import { typed } from '../../support/cue.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { addPerson } from '../../support/people.ts';
import { testServer } from '../../support/server.ts';
import { turnsOf as allTurns, OUTAGE } from '../../support/unattended.ts';
import {
  books,
  cast,
  consult,
  cue,
  hand,
  idle,
  leaving,
  nameIn,
  openQuestions,
  question,
  relay,
  stall,
  start,
} from './cast.ts';

const TEAM = books({ Boss: 'TEAM {Ann} and {Bob}', Ann: 'TEAM {Bob} and {Boss}', Bob: '' });

const sequelsIn = async (api: Api, chat: string) =>
  (await api.messages(chat)).filter(({ turn }: { turn?: { source: string } }) => turn?.source === 'result');
const statesOf = async (api: Api, turn: string) =>
  (await api.get(`delegations?turn=${turn}`)).items.map(({ state }: { state: string }) => state);

describeOnBoth('Delegation', (newDatabase) => {
  test("results that come together make one turn, with their files, in the member's own space", async () => {
    const [ann, bob] = [cue(), cue()];
    const steps = [
      callTool('write_file', { path: 'a.txt', content: 'figures' }),
      callTool('send_file', { path: 'a.txt' }),
    ];
    const boss = leaving(hand('Ann', 'Count'), hand('bob', 'Check'), hand('Nobody'));
    const { api, workspace } = await testServer({
      database: await newDatabase(),
      files: TEAM,
      maxParallel: 2,
      clock: new ManualClock(new Date().toISOString()),
      script: cast({
        Boss: (request) => (typed(request) === 'Still there?' ? 'Yes.' : boss(request)),
        Ann: ({ toolResults }) => steps[toolResults.length] ?? ann.part(),
        Bob: bob.part,
      }),
    });
    const [dana, eli] = [await addPerson(api, 'dana'), await addPerson(api, 'eli')];
    const { chat, turn } = await start(dana);

    await expect.poll(() => statesOf(dana, turn)).toEqual(['running', 'running']);
    expect((await dana.ask(chat, 'Still there?')).text).toBe('Yes.');
    expect((await dana.texts(chat, 'agent'))[0]).toContain(
      'no teammate named "Nobody". Name one of these: Ann, Bob.',
    );
    expect((await dana.get('delegations')).items).toHaveLength(2);
    expect((await eli.get('delegations')).items).toEqual([]);

    bob.give('It holds.');
    await expect
      .poll(() => sequelsIn(dana, chat))
      .toMatchObject([{ turn: { waitingFor: { kind: 'batch' } } }]);
    ann.give('Twelve.');
    await idle(api);

    const sequels = await sequelsIn(dana, chat);
    expect(sequels).toMatchObject([{ files: [{ name: 'a.txt' }], turn: { state: 'answered' } }]);
    const summary = (await dana.texts(chat, 'agent')).at(-1) ?? '';
    expect(summary).toMatch(/> Count\n\nAnn has finished:\n\nTwelve\./);
    expect(summary).toMatch(/> Check\n\nBob has finished:\n\nIt holds\./);

    const { id: danaId } = await dana.get('me');
    const copy = join(`${workspace('boss')}@${danaId}`, /Attached file: (.*)/.exec(summary)?.[1] ?? '');
    expect(readFileSync(copy, 'utf8')).toBe('figures');
    expect((await dana.get('inbox')).items).toMatchObject([{ kind: 'report', count: 1, chat: { id: chat } }]);
    expect((await api.get('spend?by=person')).items).toMatchObject([
      { key: danaId, turns: 2, inputTokens: 80 },
    ]);
  });

  test('a delegate that delegates and asks gives its caller one result, the last; and a stop ends all of it', async () => {
    const server = await testServer({
      database: await newDatabase(),
      files: TEAM,
      maxParallel: 1,
      script: cast({
        Boss: leaving(hand('Ann')),
        Ann: leaving(hand('Bob'), hand('Boss')),
        Bob: leaving(question('Which year?')),
      }),
    });
    const { api } = server;
    const { chat, turn } = await start(api);
    const [asked] = await openQuestions(api);
    await idle(api);

    expect(asked).toMatchObject({ chatId: chat, agentName: 'Bob' });
    expect(await sequelsIn(api, chat)).toEqual([]);
    const [handed] = (await api.get(`delegations?turn=${turn}`)).items;
    expect(handed).toMatchObject({ state: 'waiting', waitingFor: { message: 'Waiting for Bob.' } });
    expect((await api.texts(handed.id, 'agent'))[0]).toContain('would make a cycle');

    await server.restart();
    const answers = await Promise.all(
      ['1999', '1999'].map((answer) => api.call('POST', `questions/${asked.id}`, { answer })),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
    await idle(api);
    expect(await sequelsIn(api, chat)).toMatchObject([
      { text: expect.stringMatching(/Ann has finished.*Bob has finished.*admin answered:\n\n1999$/s) },
    ]);

    const stopped = await start(api);
    const [second] = await openQuestions(api);
    await idle(api);
    expect(await api.post(`turns/${stopped.turn}/cancel`)).toMatchObject({ state: 'answered' });
    expect((await api.get('delegations')).items).toEqual([]);
    expect((await api.call('POST', `questions/${second.id}`, { answer: '1' })).body.error.code).toBe(
      'question_closed',
    );
    expect(await sequelsIn(api, stopped.chat)).toEqual([]);
  });
});

test('however the teammate ends, the caller is told once, unless its own work was stopped', async () => {
  const script = cast({ Boss: leaving(hand('Ann')), Ann: stall });
  const server = await testServer({ files: TEAM, maxAttempts: 1, script });
  const { api, model } = server;

  const begin = async (as = api, state = 'running') => {
    const { chat, turn } = await start(as);
    await as.ended(turn);
    await expect.poll(() => statesOf(as, turn)).toEqual([state]);
    return { chat, turn, handed: (await as.get(`delegations?turn=${turn}`)).items[0] };
  };
  const toldIn = async (chat: string) => {
    await idle(api);
    return (await sequelsIn(api, chat)).map(({ text }: { text: string }) => text.split('\n').at(-1));
  };

  const cancelled = await begin();
  await api.post(`turns/${cancelled.handed.turnId}/cancel`);
  expect(await toldIn(cancelled.chat)).toEqual(['The turn was cancelled.']);
  expect((await api.call('POST', `turns/${cancelled.handed.turnId}/retry`)).status).toBe(409);

  const stopped = await begin();
  await api.post(`turns/${stopped.turn}/cancel`);
  expect(await toldIn(stopped.chat)).toEqual([]);
  expect(await statesOf(api, stopped.turn)).toEqual(['withdrawn']);

  await api.ok('DELETE', `chats/${(await begin()).chat}`);
  await idle(api);

  const dana = await addPerson(api, 'dana');
  const revoked = await begin(dana);
  await api.ok('DELETE', `keys/${(await dana.get('keys')).items[0].id}`);
  expect(await toldIn(revoked.chat)).toEqual([]);

  model.script = cast({ Boss: leaving(hand('Ann')), Ann: () => OUTAGE });
  const failed = await begin(api, 'failed');
  expect(await toldIn(failed.chat)).toEqual([expect.stringContaining('The model fell over')]);

  await api.post('agents/ann/pause');
  const removed = await begin(api, 'queued');
  expect(removed.handed.waitingFor.kind).toBe('paused');
  expect((await api.texts(removed.chat, 'agent'))[0]).toContain('It cannot begin yet');
  rmSync(join(server.dir, 'agents/ann.book'));
  await server.write({});
  expect(await toldIn(removed.chat)).toEqual(['Its book was removed.']);
});

test('a retried turn hands over again what failed, and is given what was finished', async () => {
  const calls = { tools: [...hand('Ann').tools, ...hand('Bob').tools] };
  const steps = [calls, OUTAGE, calls];
  let isDown = true;
  const script = cast({
    Boss: (request) =>
      /^You handed/.test(typed(request))
        ? 'Noted.'
        : (steps.shift() ?? request.toolResults.slice(-2).join(' ')),
    Ann: () => (isDown ? OUTAGE : 'By Ann'),
    Bob: () => 'By Bob',
  });
  const { api } = await testServer({ files: TEAM, maxAttempts: 1, script });
  const { chat, turn } = await start(api);
  await expect.poll(async () => (await statesOf(api, turn)).sort()).toEqual(['answered', 'failed']);
  await idle(api);

  isDown = false;
  await api.post(`turns/${turn}/retry`);
  await idle(api);
  expect((await statesOf(api, turn)).sort()).toEqual(['answered', 'answered', 'failed']);
  expect(await api.texts(chat, 'agent')).toContainEqual(expect.stringMatching(/Ann has the work.*By Bob/s));
  expect((await sequelsIn(api, chat)).at(-1).text).toContain('By Ann');
});

test("a task that goes on a day later takes none of that day's turns", async () => {
  const clock = new ManualClock();
  const files = books({ Boss: 'BUDGET 1 turn per day' });
  const { api } = await testServer({ files, clock, script: cast({ Boss: leaving(question('How?')) }) });
  const [asked] = await openQuestions(api);
  await idle(api);

  clock.advance(DAY_MS);
  await api.post(`questions/${asked.id}`, { answer: 'So' });
  await expect.poll(() => allTurns(api)).toMatchObject([{ state: 'answered' }, { state: 'answered' }]);
  expect((await api.get('agents/boss/budgets')).items).toMatchObject([{ unit: 'turns', spent: 0 }]);
});

test("letting a delegate go on past a day's budget lets its caller sum up too", async () => {
  const { api } = await testServer({
    files: books({ Boss: 'TEAM {Ann}\nBUDGET 30 tokens per day', Ann: '' }),
    maxParallel: 1,
    script: cast({ Boss: leaving(hand('Ann')), Ann: () => 'Done.' }),
  });
  const handed = async () => (await api.get('delegations')).items;
  await expect.poll(handed).toMatchObject([{ waitingFor: { kind: 'budget' } }]);

  await api.post(`turns/${(await handed())[0].turnId}/continue`);
  await idle(api);
  expect(await allTurns(api)).toContainEqual(
    expect.objectContaining({ source: 'result', state: 'answered' }),
  );
});

test("a delegate's request for approval reaches its caller's NOTIFY", async () => {
  const { api } = await testServer({
    files: books({ Boss: 'TEAM {Ann}\nNOTIFY $UNSET_ADDRESS', Ann: 'PERMISSIONS ask' }),
    script: cast({
      Boss: leaving(hand('Ann')),
      Ann: () => callTool('write_file', { path: 'a', content: '' }),
    }),
  });
  await start(api);
  await expect.poll(() => api.get('notifications/failing')).toMatchObject({ items: [{ type: 'approval' }] });
});

test('an agent that hands over again at every result runs out, as one turn of its own budget', async () => {
  const { api } = await testServer({
    files: books({ Boss: 'TEAM {Ann}\nBUDGET 1 turn per day', Ann: '' }),
    script: cast({ Boss: ({ toolResults }) => toolResults[0] ?? hand('Ann'), Ann: () => 'Done.' }),
  });
  // A book with a budget begins by reviewing its plans, with no person behind that.
  await expect.poll(() => allTurns(api)).toHaveLength(21);
  await idle(api);

  const [{ chatId }, ...earlier] = await allTurns(api);
  expect(earlier).toHaveLength(20);
  expect((await api.texts(chatId, 'agent')).at(-1)).toContain('allowance of 10');
  expect((await api.get('spend?by=agent')).items).toMatchObject([{ turns: 1, inputTokens: 320 }]);
  expect((await api.get('inbox')).items).toMatchObject([{ chat: { id: chatId } }]);
});

test("depth counts both kinds of hop, and the first agent's ceiling stops a delegate until an admin lets it go on", async () => {
  const { api, model } = await testServer({
    files: books({
      A: 'TEAM {B}\nBUDGET 45 tokens per turn',
      B: 'TEAM {C}',
      C: 'TEAM {D}',
      D: 'TEAM {E}',
      E: '',
    }),
    maxParallel: 1,
    script: cast({ A: leaving(hand('B')), B: leaving(hand('C')), C: relay('D'), D: relay('E') }),
  });
  const { chat } = await start(api, 'a');

  const stopped = async () => (await api.get('turns?state=stopped')).items;
  const atCeiling = { source: 'delegation', waitingFor: { message: expect.stringContaining("A's budget") } };
  await expect.poll(stopped).toMatchObject([atCeiling, atCeiling]);
  expect(model.requests).toHaveLength(3);

  await expect
    .poll(async () => {
      const [turn] = await stopped();
      if (turn) await api.post(`turns/${turn.id}/continue`);
      return (await api.texts(chat, 'agent'))[1];
    })
    .toContain('at most 3 deep');
  const offered = model.requests
    .find((request) => nameIn(request) === 'D')
    ?.body.tools?.map((tool) => tool.function.name);
  expect(offered).not.toContain('team_delegate');
  expect(offered).not.toContain('ask_person');
});

test('consultations share as many places as there are slots, and callers that wait never starve each other', async () => {
  const leaves = ['L1', 'L2', 'L3'];
  const middles = ['M1', 'M2', 'M3'];
  const teamOf = (names: string[]) => `TEAM ${names.map((name) => `{${name}}`).join(' ')}`;
  const running: number[] = [];

  const { api } = await testServer({
    files: books({
      Boss: teamOf(middles),
      ...Object.fromEntries([
        ...middles.map((name) => [name, teamOf(leaves)]),
        ...leaves.map((name) => [name, '']),
      ]),
    }),
    maxParallel: 2,
    async script(request) {
      const name = nameIn(request);
      if (name === 'Boss') return relay(...middles)(request);
      if (middles.includes(name))
        return (
          request.toolResults.join('+') || { tools: ['L1', 'L2'].flatMap((leaf) => consult(leaf).tools) }
        );

      running.push(
        (await allTurns(api)).filter(({ state }: { state: string }) => state === 'running').length,
      );
      return name;
    },
  });

  expect((await api.ask(await api.newChat('boss'), 'Go')).text).toBe('L1+L2|L1+L2|L1+L2');
  // The caller, the two shared places, and one more on the path that goes on.
  expect(Math.max(...running)).toBeLessThanOrEqual(4);
});
