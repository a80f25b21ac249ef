import { expect, test } from 'vitest';
import { HOUR_MS, SECOND_MS } from '../../../src/base/clock.ts';
import { errandClosed } from '../../../src/core/errands/errand.ts';
import { runCli } from '../../support/cli.ts';
import { ManualClock } from '../../support/clock.ts';
import { typed } from '../../support/cue.ts';
import { callTool } from '../../support/model.ts';
import { addPerson } from '../../support/people.ts';
import { testServer } from '../../support/server.ts';
import { mockServices } from '../../support/services.ts';
import { OUTAGE, turnsOf } from '../../support/unattended.ts';
import { books, cast, hand, idle, leaving, openQuestions, question, start } from '../team/cast.ts';

test('a question reaches its person and nobody else, blocks nothing, and its first answer resumes the work', async () => {
  const services = await mockServices();
  const { api, core, dir, model } = await testServer({
    files: books({ Boss: 'NOTIFY $HOOK' }),
    env: { HOOK: services.urlOf('webhook') },
    script: leaving(question('Ship it?', ['Yes', ' Yes', 'No'])),
  });
  const [dana, eli] = [await addPerson(api, 'dana'), await addPerson(api, 'eli')];
  const closed: string[] = [];
  core.db.on(errandClosed, (_, { state }) => void closed.push(state));
  const { chat, turn } = await start(dana);
  await dana.ended(turn);

  const [asked] = await openQuestions(dana);
  expect(asked).toMatchObject({ question: 'Ship it?', choices: ['Yes', 'No'], chatId: chat, state: 'open' });
  expect(await dana.texts(chat, 'notice')).toEqual(['Boss asks: Ship it?\n\n- Yes\n- No']);
  expect((await dana.get('needs')).items).toMatchObject([{ kind: 'question', text: 'Ship it?' }]);
  expect((await dana.get('overview')).items).toMatchObject([{ state: 'has a question', questions: 1 }]);
  expect((await api.get('needs')).items).toEqual([]);
  expect((await eli.get('questions')).items).toEqual([]);
  expect((await eli.call('POST', `questions/${asked.id}`, { answer: 'No' })).status).toBe(404);
  expect((await dana.call('POST', `questions/${asked.id}`, { answer: ' ' })).body.error.code).toBe(
    'invalid_answer',
  );
  expect((await runCli(['status'], { dir })).stdout).toMatch(
    new RegExp(`${asked.id} +boss +Ship it\\? \\(Yes / No\\)`),
  );

  expect(await dana.post(`questions/${asked.id}`, { answer: 'On Monday' })).toMatchObject({
    closedBy: 'dana',
  });
  expect((await api.call('POST', `questions/${asked.id}`, { answer: 'No' })).body.error.message).toContain(
    'dana has answered it',
  );
  await idle(api);
  expect((await dana.texts(chat, 'agent')).slice(1)).toEqual([
    'Told: You asked:\n\n> Ship it?\n\ndana answered:\n\nOn Monday',
  ]);
  expect(model.requests.at(-1)?.body.messages[1]?.content).toBe('Go');

  // The first to arrive is the admin's: the member's was never sent.
  const own = await start(api);
  expect(await services.json(1)).toMatchObject([
    {
      type: 'question',
      data: { title: 'Boss has a question', text: 'Ship it?\n\n- Yes\n- No', chatId: own.chat },
    },
  ]);
  await api.ended(own.turn);
  await api.ok('DELETE', `questions/${(await openQuestions(api))[0].id}`);
  expect(await turnsOf(api)).toHaveLength(3);

  await start(api);
  const [last] = await openQuestions(api);
  expect((await runCli(['answer', last.id, 'Not', 'yet'], { dir })).stdout).toBe(
    'Boss has the answer, and goes on.\n',
  );
  expect((await api.get(`questions?chat=${last.chatId}`)).items).toMatchObject([{ answer: 'Not yet' }]);
  expect(closed).toEqual(['answered', 'cancelled', 'answered']);
});

test("a plan's open question is not asked again, and its answer is reported where the plan reports", async () => {
  const clock = new ManualClock();
  const { api, model } = await testServer({
    clock,
    script(request) {
      if (typed(request) === 'Go') {
        return (
          request.toolResults[0] ??
          callTool('plan_set', { message: 'Watch the prices', cronExpression: '0 * * * *' })
        );
      }
      if (typed(request).startsWith('You asked')) return 'Bought.';
      return request.toolResults[0] ? 'NOTHING_TO_REPORT' : question(`Buy at ${model.requests.length}?`);
    },
  });
  const dana = await addPerson(api, 'dana');
  const chat = await dana.newChat();
  await dana.ask(chat, 'Go');

  for (const turns of [2, 3]) {
    clock.advance(HOUR_MS);
    await expect.poll(() => turnsOf(api)).toHaveLength(turns);
    await idle(api);
  }
  const [asked] = await openQuestions(dana);
  expect(model.requests.at(-1)?.prompt).toContain('An earlier wake-up of this plan asked "Buy at 3?"');

  await dana.post(`questions/${asked.id}`, { answer: 'Yes' });
  await idle(api);
  expect((await dana.texts(chat, 'agent')).slice(1)).toEqual(['Bought.']);
  expect(model.requests.at(-1)?.prompt).toMatch(/for "dana" alone.*"message":"Watch the prices"/s);
});

test('a later attempt repeats neither a question nor a delegation, and a delegate whose question is dismissed still reports', async () => {
  const clock = new ManualClock();
  const calls = { tools: [...hand('Ann').tools, ...question('Why?').tools] };
  const steps = [calls, OUTAGE, calls];
  const { api } = await testServer({
    clock,
    files: books({ Boss: 'TEAM {Ann}', Ann: '' }),
    script: cast({ Boss: () => steps.shift() ?? 'Noted.', Ann: leaving(question('How?')) }),
  });
  const { chat, turn } = await start(api);
  await api.until(turn, { waitingFor: { kind: 'back-off' } });
  clock.advance(10 * SECOND_MS);
  await idle(api);

  const [, how] = await openQuestions(api, 2);
  expect((await api.get('delegations')).items).toMatchObject([{ waitingFor: { kind: 'question' } }]);

  await api.ok('DELETE', `questions/${how.id}`);
  await idle(api);
  expect((await api.texts(chat, 'user')).slice(1)).toEqual([
    expect.stringMatching(/Ann has finished.*admin dismissed it/s),
  ]);
});
