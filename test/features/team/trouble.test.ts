import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MINUTE_MS } from '../../../src/base/clock.ts';
import { spawnServer } from '../../support/cli.ts';
import { ManualClock } from '../../support/clock.ts';
import { callTool, mockModel } from '../../support/model.ts';
import { scratch } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import {
  ask,
  books,
  cast,
  chatsOf,
  consult,
  cue,
  nameIn,
  PAIR,
  relay,
  stall,
  start,
  turnsOf,
} from './cast.ts';

test("a teammate's failure is the caller's result", async () => {
  const { api } = await testServer({
    files: PAIR,
    maxAttempts: 1,
    script: cast({ Boss: relay('Lawyer'), Lawyer: () => ({ status: 500, body: { error: 'On fire' } }) }),
  });
  const { text, toolCalls } = await ask(api);

  expect(text).toMatch(/^Lawyer could not answer\. .*On fire/);
  const [{ id: chatId }] = await chatsOf(api, 'lawyer');
  expect(toolCalls).toMatchObject([{ state: 'failed', result: { chatId, error: text } }]);
  expect(await turnsOf(api, 'lawyer')).toMatchObject([{ state: 'failed' }]);
});

test('a teammate that runs into a hold ends there, and the next question is refused at once', async () => {
  const { api } = await testServer({
    files: { ...PAIR, ...books({ Lawyer: 'HARNESS openai-codex' }) },
    script: relay('Lawyer'),
  });

  for (const _ of ['found by the turn', 'known beforehand']) {
    expect((await ask(api)).text).toMatch(/^Lawyer could not answer\. openai-codex is on hold/);
  }
  expect(await turnsOf(api, 'lawyer')).toMatchObject([
    { state: 'cancelled', error: { code: 'teammate_unavailable' } },
  ]);
});

test('a teammate that is paused, or removed during the turn, is not asked', async () => {
  const { api, core, dir, model } = await testServer({ files: PAIR, script: relay('Lawyer') });
  const { id } = core.agents.require('lawyer');

  await core.agents.setPaused(id, true);
  expect((await ask(api)).text).toMatch(/^Lawyer could not answer\. Lawyer is paused/);
  await core.agents.setPaused(id, false);

  model.script = async (request) => {
    rmSync(join(dir, 'agents/lawyer.book'), { force: true });
    await core.bookshelf.refresh();
    return relay('Lawyer')(request);
  };
  expect((await ask(api)).text).toMatch(/^Lawyer could not answer\. Its book was removed/);
  expect(await chatsOf(api, id)).toEqual([]);
});

test('cancelling only the consultation lets the caller go on', async () => {
  const { api, model } = await testServer({
    files: PAIR,
    script: cast({ Boss: relay('Lawyer'), Lawyer: stall }),
  });
  const { chat, turn } = await start(api);
  await model.request(1);

  await api.post(`turns/${(await turnsOf(api, 'lawyer'))[0].id}/cancel`);
  await api.until(turn, { state: 'answered' });
  expect(await api.texts(chat, 'agent')).toEqual([expect.stringContaining('The turn was cancelled.')]);
});

test("a teammate's approval parks the chain, and asking again costs none of the allowance", async () => {
  const clock = new ManualClock();
  const { api, model, workspace } = await testServer({
    clock,
    files: books({ Boss: 'TEAM {Lawyer} {Clerk}', Lawyer: 'PERMISSIONS ask', Clerk: '' }),
    script: cast({
      Boss: (request) =>
        request.toolResults.length > 0
          ? consult('Lawyer')
          : { tools: Array(9).fill(consult('Clerk').tools[0]) },
      Lawyer: ({ toolResults }) =>
        toolResults.length > 0 ? 'Drafted.' : callTool('write_file', { path: 'draft.txt', content: 'Terms' }),
    }),
  });
  const { chat, turn } = await start(api);
  await api.until(turn, { waitingFor: { kind: 'approval' } });

  clock.advance(3 * MINUTE_MS);
  await api.until(turn, { state: 'waiting' });
  expect(await turnsOf(api, 'lawyer')).toMatchObject([{ state: 'cancelled', error: { code: 'parked' } }]);

  const before = model.script;
  // The clerk's nine answers are given back to it, and need not be asked for again.
  model.script = (request) => (nameIn(request) === 'Boss' && request.toolResults[9]) || before(request);
  const [approval] = (await api.get('approvals')).items;
  await api.post(`approvals/${approval.id}`, { decision: 'allow' });

  expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 1 });
  expect(await api.texts(chat, 'agent')).toEqual(['Drafted.']);
  expect(model.requests.at(-1)?.prompt).toContain('Ask the teammate again.');
  expect(readFileSync(join(workspace('lawyer'), 'draft.txt'), 'utf8')).toBe('Terms');
});

test('after kill -9 in mid-consultation there is one reply, and the retry knows what had finished', async () => {
  const longAnswer = `${'Whereas. '.repeat(1000)}FILED`;
  const lawyer = cue();
  const model = await mockModel(
    cast({
      Boss: ({ toolResults: [first, second] }) => second ?? consult(first ? 'Lawyer' : 'Clerk'),
      Clerk: () => longAnswer,
      Lawyer: lawyer.part,
    }),
  );
  const dir = scratch(
    books({ Boss: 'META ID boss\nRULE Read team.json.\nTEAM {Clerk} {Lawyer}', Clerk: '', Lawyer: '' }),
  );
  const launch = () => spawnServer({ dir, env: model.env }, ['--harness', 'api', '--max-parallel', '1']);

  const doomed = await launch();
  const { chat, turn } = await start(doomed.api);
  await model.request(3);
  await doomed.kill('SIGKILL');

  lawyer.give('Sign it.');
  const { api } = await launch();
  expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 2 });

  expect(await api.texts(chat, 'agent')).toEqual(['Sign it.']);
  expect(model.requests.at(-1)?.toolResults).toEqual([longAnswer, 'Sign it.']);
  expect(await turnsOf(api, 'clerk')).toMatchObject([{ state: 'answered' }]);
  expect(await turnsOf(api, 'lawyer')).toMatchObject([{ state: 'cancelled' }, { state: 'answered' }]);
  await expect.poll(() => readdirSync(join(dir, '.retinue/agents/boss/messages/team'))).toEqual([]);
});

test('the consultations that a graceful stop cuts off cost none of the allowance', async () => {
  const server = await testServer({
    files: PAIR,
    script: cast({ Boss: relay(...Array(10).fill('Lawyer')), Lawyer: stall }),
  });
  const { api, model } = server;
  const { chat, turn } = await start(api);
  await expect.poll(() => turnsOf(api, 'lawyer')).toHaveLength(10);

  await server.stop();
  model.script = cast({ Boss: relay('Lawyer'), Lawyer: () => 'Sign it.' });
  await server.start();

  expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 1 });
  expect(await api.texts(chat, 'agent')).toEqual(['Sign it.']);
});
