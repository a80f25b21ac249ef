import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SCENES } from '../../src/ops/demo/scenes.ts';
import { runTests } from '../features/tests/support.ts';
import { ManualClock } from '../support/clock.ts';
import { testServer } from '../support/server.ts';

const PROMPTS = SCENES.filter(({ isOffered }) => isOffered).map(({ prompt }) => prompt);

async function demo(setup: Parameters<typeof testServer>[0] = {}) {
  const server = await testServer({ demo: true, maxParallel: 8, ...setup });
  const ask = async (text: string, agent = 'guide') => server.api.ask(await server.api.newChat(agent), text);
  return Object.assign(server, { ask });
}

test("the demo's buttons are its script's prompts, even after its books were edited", async () => {
  const server = await demo();
  await server.write({ '.retinue/demo/agents/guide.book': 'Guide\n\nGOAL Be out of date.\n' });
  await server.restart();

  const { buttons } = server.core.agents.require('guide').definition.profile;
  expect(buttons.map(({ text }) => text)).toEqual(PROMPTS);
  expect(server.core.agents.list().map(({ slug }) => slug)).toEqual(['guide', 'night-fixer', 'reviewer']);
});

test('the demo shows code, writes a file, remembers and consults, and says that it is scripted', async () => {
  const { api, ask, workspace } = await demo();
  const replies = await Promise.all([
    ask('Show me a book'),
    ask('write a FILE!'),
    ask('Remember that I like tea').then(() => ask('What do you remember?')),
    ask('Consult a teammate'),
  ]);
  const [book, file, memory, consultation] = replies;

  expect(book.text).toContain('```book\nNight Fixer');
  expect(file.text).toContain(readFileSync(join(workspace('guide'), 'todo.md'), 'utf8'));
  expect(memory.text).toContain('- Likes tea.');
  expect(consultation.text).toContain('> **Not ready.**');
  expect(await api.texts(consultation.toolCalls[0].result.chatId, 'agent')).toEqual([
    expect.stringContaining('It never gives up'),
  ]);
  for (const { text } of replies) expect(text).toMatch(/Scripted reply: no model was called\.\*$/);
});

test("one of the Guide's cases fails until its rule is switched on", async () => {
  const { api, dir } = await demo();
  const path = 'agents/guide.book';
  const source = readFileSync(join(dir, '.retinue/demo', path), 'utf8').replace('NOTE RULE', 'RULE');

  expect(await runTests(api, { path, source, against: '1' })).toMatchObject({
    earlier: { passed: 2, failed: 1 },
    current: { passed: 3, outcome: 'passed' },
  });
});

test("the demo answers anything else with its prompts, and never from the user's model", async () => {
  const server = await demo({
    harness: 'claude-code',
    model: 'anthropic/claude-sonnet-5-6',
    env: { ANTHROPIC_API_KEY: 'dummy-anthropic' },
    files: {
      '.env': 'OPENAI_MODEL=costly\n',
      '.retinue/demo/agents/mine.book': 'Mine\n\nHARNESS openai-codex\nMODEL costly\nENV OPENAI_API_KEY\n',
    },
  });
  const [guide, mine] = await Promise.all([server.ask('What is 2 + 2?'), server.ask('Hello', 'mine')]);

  for (const prompt of PROMPTS) expect(guide.text).toContain(`- ${prompt}\n`);
  expect(mine.text).toContain('this demo is scripted');
  expect(mine.text).not.toContain('Consult a teammate');
  expect(await server.api.turn(mine.turnId)).toMatchObject({ harness: 'api', model: 'scripted-demo' });
  expect(Object.keys(server.core.config.environment())).toEqual(['PATH', 'OPENAI_BASE_URL']);
  expect(server.model.requests).toEqual([]);
});

test('the demo hands work over, and asks a question, and goes on after each', async () => {
  const { api } = await demo();
  const [handing, asking] = [await api.newChat('guide'), await api.newChat('guide')];
  await Promise.all([api.ask(handing, 'Hand work over'), api.ask(asking, 'Ask me a question')]);
  await api.post(`questions/${(await api.get('questions')).items[0].id}`, { answer: 'Write a file' });

  await expect
    .poll(async () => (await api.texts(asking, 'agent'))[1])
    .toContain('> Write a file\n\nThat started');
  await expect
    .poll(async () => (await api.texts(handing, 'agent'))[1])
    .toContain('The Reviewer has finished');
  expect((await api.messages(handing))[2].files).toMatchObject([{ name: 'checklist.md' }]);
});

test("the demo's Night Fixer ends in a diff, which can be merged", async () => {
  const { api, ask } = await demo();
  const { text, turnId } = await ask('Fix the failing test', 'night-fixer');
  expect(text).toContain('Open the change below');

  const [change] = (await api.get('changes')).items;
  expect(change).toMatchObject({ turnId, branch: 'night/cart', commits: [{ author: 'Night Fixer' }] });
  expect((await api.get(`changes/${change.id}/diff`)).files[0].patch).toContain(
    '-    sum += item.price;\n+    sum += item.price * item.quantity;',
  );
  expect((await api.post(`changes/${change.id}/merge`, { head: change.head })).state).toBe('merged');
  expect((await ask('Fix the failing test', 'night-fixer')).text).toContain('fixed already');
  expect((await ask('Fix the failing test')).text).toContain('Ask the Night Fixer.');
});

test("the demo's plan wakes the Guide in its goal chat", async () => {
  const clock = new ManualClock();
  const { api, ask } = await demo({ clock });
  expect((await ask('Plan a wake-up')).text).toContain('The plan is stored');

  const [plan] = (await api.get('agents/guide/plans')).items;
  clock.advanceTo(plan.dueAt);
  await expect.poll(async () => (await api.get(`plans/${plan.id}/slots`)).items).toHaveLength(1);

  const { chatId } = await api.ended((await api.get(`plans/${plan.id}/slots`)).items[0].turnId);
  expect(await api.texts(chatId, 'agent')).toEqual([expect.stringContaining('my plan fell due')]);
});
