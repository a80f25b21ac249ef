import { expect, test } from 'vitest';
import { cue, typed } from '../../support/cue.ts';
import { callTool, type ModelAnswer } from '../../support/model.ts';
import { nudge, turnsOf } from '../../support/unattended.ts';
import { ADMIN, DANA, onTelegram } from './rig.ts';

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
