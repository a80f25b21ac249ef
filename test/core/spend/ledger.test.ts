import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../../src/base/clock.ts';
import { helperWith, planRig } from '../../features/plans/rig.ts';
import type { Api } from '../../support/api.ts';
import { spawnServer } from '../../support/cli.ts';
import { never } from '../../support/cue.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool, mockModel } from '../../support/model.ts';
import { obeying, order } from '../../support/obey.ts';
import { addPerson } from '../../support/people.ts';
import { scratch } from '../../support/scratch.ts';
import { HELPER } from '../../support/server.ts';

const spend = async (api: Api, query: string) => (await api.get(`spend?${query}`)).items;
const costing = (cost: number) => ({
  prompt_tokens: 100,
  prompt_tokens_details: { cached_tokens: 60 },
  completion_tokens: 5,
  cost,
});

describeOnBoth('The ledger', (newDatabase) => {
  test('outlives chats, and adds up by agent, person, model and plan', async () => {
    const files = { ...helperWith('TEAM {Clerk}'), 'agents/clerk.book': 'Clerk\nMODEL small\n' };
    const { api, clock, model, set, recorded } = await planRig({
      files,
      script: obeying,
      database: await newDatabase(),
    });
    model.usage = costing(2);
    await api.ok('PATCH', 'limits', { usdPerTurn: null });

    const dana = await addPerson(api, 'dana');
    const chat = await dana.newChat();
    await dana.ask(chat, order('team_chat_clerk', { message: 'Hello' }));
    await dana.ok('DELETE', `chats/${chat}`);

    const { id } = await set({ intervalMs: HOUR_MS });
    clock.advance(HOUR_MS);
    await recorded(id, 'answered');

    expect(await spend(api, 'by=agent')).toMatchObject([
      { name: 'Helper', turns: 2, inputTokens: 400, cachedTokens: 240, outputTokens: 20, costUsd: 8 },
    ]);
    expect(await spend(api, 'by=person')).toMatchObject([
      { name: 'dana', turns: 1, costUsd: 6 },
      { key: null, costUsd: 2 },
    ]);
    expect(await spend(api, 'by=model')).toMatchObject([
      { key: 'mock', costUsd: 6 },
      { key: 'small', costUsd: 2 },
    ]);
    expect(await spend(api, 'by=plan&from=2027-01-04T09:00')).toMatchObject([{ key: id, costUsd: 2 }]);
    expect((await api.get('activity?days=1')).days).toMatchObject([{ costUsd: 8 }]);
  });

  test("books each call on the day that it is made, though the turn goes on after the next day's approval", async () => {
    const { api, clock, model } = await planRig({
      files: helperWith('PERMISSIONS ask'),
      script: obeying,
      database: await newDatabase(),
    });
    model.usage = costing(4);
    const turn = await api.send(await api.newChat(), order('write_file', { path: 'a', content: '' }));
    await api.until(turn, { waitingFor: { kind: 'approval' } });

    clock.shift(DAY_MS);
    model.usage = costing(1);
    await api.post(`approvals/${(await api.get('approvals')).items[0].id}`, { decision: 'allow' });

    expect(await api.ended(turn)).toMatchObject({ usage: { costUsd: 5 }, bookVersion: 1 });
    expect((await api.get('activity?days=2')).days).toMatchObject([{ costUsd: 4 }, { costUsd: 1 }]);
  });
});

test('what an attempt had used is kept when its server is killed', async () => {
  const model = await mockModel(({ toolResults }) => (toolResults[0] ? never() : callTool('plan_list', {})));
  model.usage = costing(3);
  const where = { dir: scratch(HELPER), env: model.env };

  const doomed = await spawnServer(where, ['--harness', 'api', '--max-attempts', '1']);
  await doomed.api.send(await doomed.api.newChat(), 'Go');
  await model.request(1);
  await doomed.kill('SIGKILL');

  const { api } = await spawnServer(where, ['--harness', 'api', '--max-attempts', '1']);
  expect(await spend(api, 'by=agent')).toMatchObject([{ turns: 1, costUsd: 3 }]);
});
