import { expect, test } from 'vitest';
import { cue, never, typed } from '../../support/cue.ts';
import { callTool, type ModelAnswer, type Script } from '../../support/model.ts';
import { nudge, turnsOf } from '../../support/unattended.ts';
import { ADMIN, DANA, GROUP, onTelegram } from './rig.ts';
import { ADMIN as AT_SLACK, HOME, onSlack } from './slack-rig.ts';

/** Asks whatever follows "ask", and otherwise says what it has heard. */
const asking: Script = (request) => {
  const [, question] = /^ask (.*)/.exec(typed(request)) ?? [];
  if (!question) return `Heard: ${typed(request)}`;
  return request.toolResults[0] ? 'Asked.' : callTool('ask_person', { question });
};

test('a question comes with buttons, and is answered by a press or in writing, once', async () => {
  const { api, bot, model, say, soon, settled, pairMember } = await onTelegram({ lines: 'NOTIFY @admin' });
  await pairMember();
  model.script = (request) => {
    if (!/^ask|Look\./m.test(typed(request))) return `Heard: ${typed(request)}`;
    return request.toolResults[0]
      ? 'Asked.'
      : callTool('ask_person', { question: 'Which day?', choices: ['Monday', 'Friday'] });
  };
  const questions = () => bot.sent.filter(({ text }) => text.includes('has a question'));
  const answers = () => bot.textsTo(DANA).filter((text) => /Heard: .*Which day/s.test(text));

  await say(DANA, 'ask');
  expect(questions()).toMatchObject([{ chatId: DANA }]);
  expect(await say(DANA, 'Something else')).toBe('Heard: Something else');
  const friday = questions()[0]?.keyboard?.inline_keyboard.flat()[1]?.callback_data ?? '';
  bot.press(DANA, friday);
  bot.press(DANA, friday);
  await soon(() => bot.toasts).toEqual(['Answered.', expect.stringContaining('This question is closed')]);
  await soon(answers).toEqual([expect.stringContaining('Friday')]);
  await settled();
  expect(questions()[0]).toMatchObject({
    keyboard: undefined,
    text: expect.stringContaining('dana answered'),
  });

  await say(DANA, 'ask');
  bot.write(DANA, 'Answer: after the holidays');
  await soon(() => answers()[1]).toContain('after the holidays');

  await api.ended(await nudge(api));
  await settled();
  expect(questions().slice(2)).toMatchObject([{ chatId: ADMIN }]);
  bot.write(ADMIN, 'monday');
  await soon(async () => (await api.get('questions')).items).toEqual([]);
});

test('answers that arrive at once after an outage each reach their question, with their files', async () => {
  const server = await onTelegram({ script: asking });
  const { api, bot, model, say, soon, settled } = server;
  for (const question of ['Day?', 'Place?', 'Who?']) await say(ADMIN, `ask ${question}`);
  const replyTo = (question: string) => {
    const message_id = bot.sent.find(({ text }) => text.includes(question))?.id;
    return { reply_to_message: { message_id, from: { id: bot.id, is_bot: true } } };
  };

  await server.stop();
  bot.write(ADMIN, 'Good morning');
  bot.write(ADMIN, { text: 'Friday', ...replyTo('Day?') });
  bot.write(ADMIN, {
    caption: 'Here',
    document: { ...bot.upload('A map'), file_name: 'map.txt' },
    ...replyTo('Place?'),
  });
  bot.write(ADMIN, 'Answer: all of us');
  bot.write(ADMIN, 'Also, thanks');
  await server.start();
  await soon(async () => (await api.get('questions')).items).toEqual([]);
  await settled();

  const { items } = await api.get(`questions?chat=${(await turnsOf(api))[0].chatId}`);
  expect(items.map(({ question, answer }: Record<string, string>) => `${question} ${answer}`).sort()).toEqual(
    ['Day? Friday', 'Place? Here', 'Who? all of us'],
  );
  await soon(() => JSON.stringify(model.requests.map(({ body }) => body))).toMatch(
    /answered:[^"]*Here[^"]*map\.txt/,
  );
});

test('a typed choice is an answer even amid other messages, and a revoked pairing takes its question along', async () => {
  const server = await onTelegram();
  const { api, bot, model, say, soon, settled } = server;
  model.script = (request) =>
    typed(request) === 'ask' && !request.toolResults[0]
      ? callTool('ask_person', { question: 'Which day?', choices: ['Monday', 'Friday'] })
      : 'Noted.';
  await say(ADMIN, 'ask');

  await server.stop();
  for (const text of ['Hello', 'again', 'friday', 'Thanks']) bot.write(ADMIN, text);
  await server.start();
  await soon(async () => (await api.get('questions')).items).toEqual([]);
  await settled();

  const [{ chatId }] = await turnsOf(api);
  expect((await api.get(`questions?chat=${chatId}`)).items).toMatchObject([{ answer: 'Friday' }]);
  expect(await api.texts(chatId, 'user')).toEqual(expect.arrayContaining(['Hello\n\nagain', 'Thanks']));

  await say(ADMIN, 'ask');
  expect((await api.get('questions')).items).toHaveLength(1);
  await api.ok('DELETE', `pairings/${(await api.get('pairings')).items[0].id}`);
  expect((await api.get('questions')).items).toEqual([]);
});

test("in a group each answers their own question, a member answers its plan's, and her removal pauses that", async () => {
  const { api, bot, model, say, settled, pairMember } = await onTelegram({ script: asking });
  await pairMember();
  const open = async () =>
    (await api.get('questions')).items.map(({ question }: { question: string }) => question);

  await say(ADMIN, '@helper_bot ask Day?', GROUP);
  await say(DANA, '@helper_bot ask Place?', GROUP);
  await say(ADMIN, '@helper_bot Answer: Friday', GROUP);
  expect(await open()).toEqual(['Place?']);
  await say(ADMIN, '@helper_bot ask Who?', GROUP);
  await say(DANA, '@helper_bot Answer: here', GROUP);
  expect(await open()).toEqual(['Who?']);

  model.script = ({ toolResults }) =>
    toolResults[0] ?? callTool('plan_set', { message: 'Poll', cronExpression: '0 13 * * *' });
  await say(DANA, '@helper_bot Poll us daily', GROUP);
  const [plan] = (await api.get('plans')).items;
  model.script = ({ toolResults }) =>
    toolResults[0] ? 'Asked.' : callTool('ask_person', { question: 'Lunch?' });
  await api.ended((await api.post(`plans/${plan.id}/run`)).turnId);
  await settled();
  expect((await api.get('needs')).items).toContainEqual(expect.objectContaining({ text: 'Lunch?' }));

  model.script = () => 'Noted.';
  await say(DANA, '@helper_bot Answer: soup', GROUP);
  expect([await open(), bot.textsTo(GROUP).at(-1)]).toEqual([['Who?'], 'Noted.']);

  await api.ok('DELETE', 'users/dana');
  expect(await api.get(`plans/${plan.id}`)).toMatchObject({ state: 'paused' });
});

test('the work that goes on after an answer can be seen and stopped', async () => {
  const { api, bot, model, say, soon } = await onTelegram({ script: asking });
  await say(ADMIN, 'ask Delete these?');

  model.script = never;
  bot.write(ADMIN, 'Answer: yes');
  await soon(() => model.requests).toHaveLength(3);
  bot.write(ADMIN, '/status');
  await soon(() => bot.textsTo(ADMIN).at(-1)).toContain('is working on a reply');
  bot.write(ADMIN, '/stop');

  await soon(() => bot.textsTo(ADMIN).at(-1)).toBe('Stopped.');
  expect(await turnsOf(api)).toContainEqual(
    expect.objectContaining({ source: 'answer', state: 'cancelled' }),
  );
});

test("in Slack, a reply in a question's thread answers it", async () => {
  const { api, slack, model, say } = await onSlack();
  model.script = asking;
  await say(AT_SLACK, 'ask Which day?');

  const question = slack.sent.find(({ text }) => text.includes('Which day?'));
  await say(AT_SLACK, 'Friday', `${HOME}/${question?.ts}`);
  expect((await api.get('questions')).items).toEqual([]);
  expect(slack.textsAt(HOME).at(-1)).toMatch(/^Heard: .*Friday/s);
});

test('a message to a working agent steers it, and one reply answers both', async () => {
  const { api, bot, model, soon, settled } = await onTelegram();
  const step = cue<ModelAnswer>();
  model.script = ({ prompt }) => (prompt === 'No, b' ? 'Edited b' : step.promise);

  bot.write(ADMIN, 'Edit a');
  await soon(() => model.requests).toHaveLength(1);
  bot.write(ADMIN, 'No, b');
  await soon(() => turnsOf(api)).toHaveLength(2);
  step.give(callTool('list_files', {}));

  await soon(() => turnsOf(api)).toMatchObject([{ state: 'answered' }, { state: 'answered' }]);
  await settled();
  expect(bot.textsTo(ADMIN).slice(1)).toEqual(['Edited b']);
});
