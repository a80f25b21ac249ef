import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { DAY_MS, MINUTE_MS } from '../../../src/base/clock.ts';
import { cue, never, saying, typed } from '../../support/cue.ts';
import { callTool } from '../../support/model.ts';
import { writeFiles } from '../../support/scratch.ts';
import { MB } from '../../support/telegram-rules.ts';
import { nudge, usageLimit } from '../../support/unattended.ts';
import { ADMIN, DANA, GROUP, onTelegram, STRANGER } from './rig.ts';

test('only paired people are answered, wrong codes are throttled, and a pairing can be revoked', async () => {
  const { api, bot, model, clock, say, settled, pairMember, write, telegram } = await onTelegram();
  expect(bot.textsTo(ADMIN)).toEqual(['You are paired as admin. Write a message to begin.']);

  const { code } = await api.post('me/pairing-codes');
  for (const text of ['Hello', 'Hello?', ...Array(7).fill('/start AAAA-AAAA-AAAA'), code])
    bot.write(STRANGER, text);
  await settled();
  expect(bot.textsTo(STRANGER).map((text) => text.slice(0, 18))).toEqual([
    'This bot answers o',
    ...Array(4).fill('That code is wrong'),
    'There were too man',
  ]);

  clock.advance(61 * MINUTE_MS);
  expect(await say(STRANGER, code)).toContain('more than an hour old');
  expect(model.requests).toEqual([]);

  const dana = await pairMember();
  expect(await say(DANA, 'Hi')).toBe('Echo: Hi');
  expect(model.requests[0]?.prompt).toContain('"dana", a member');
  const [chat] = (await dana.get('agents/helper/chats')).items;
  expect(await dana.messages(chat.id)).toMatchObject([
    { text: 'Hi', author: { name: 'dana' } },
    { text: 'Echo: Hi' },
  ]);

  expect((await api.get('pairings')).items).toMatchObject([{ user: 'admin' }, { user: 'dana' }]);
  const { items } = await dana.get('pairings');
  expect(items).toMatchObject([{ service: 'telegram', account: 'Person 22' }]);

  await write({
    'agents/helper.book': `Helper\n\nPEOPLE robin\nCHANNEL telegram $BOT_TOKEN api=${telegram.url}`,
  });
  expect(await say(DANA, 'Again')).toContain('You may not use this agent');
  await dana.ok('DELETE', `pairings/${items[0].id}`);
  expect(await say(DANA, 'Again')).toContain('only people who are paired');
  expect(model.requests).toHaveLength(1);
});

test('one breath is one turn, files go both ways, and what cannot be taken gets a plain answer', async () => {
  const { bot, model, say, soon, settled, workspace } = await onTelegram();
  writeFiles(workspace(), {
    'chart.png': Buffer.from('\x89PNG chart', 'latin1'),
    'odd.png': 'no image',
    'none.txt': '',
  });
  model.script = () => '[a](chart.png) [b](odd.png) [c](none.txt)';

  bot.write(ADMIN, 'Look');
  bot.write(ADMIN, { caption: 'at this', document: { ...bot.upload('a,b'), file_name: '../list.csv' } });
  bot.write(ADMIN, { photo: [bot.upload('small'), bot.upload('large')] });
  bot.write(ADMIN, { document: { ...bot.upload('x', 21 * MB), file_name: 'big.zip' } });
  await expect.poll(() => bot.updates).toEqual([]);
  await soon(() => bot.sent.flatMap(({ file }) => (file ? `${file.as} ${file.name}` : []))).toEqual([
    'photo chart.png',
    'document odd.png',
  ]);
  await settled();

  expect(model.requests).toHaveLength(1);
  const prompt = JSON.stringify(model.requests[0]?.body.messages);
  expect(prompt).toContain('Look\\n\\nat this');
  const paths = [...prompt.matchAll(/Attached file: ([\w/.-]+)/g)].map(([, path = '']) =>
    join(workspace(), path),
  );
  expect(paths.map((path) => readFileSync(path, 'utf8'))).toEqual(['a,b', 'large']);
  expect(bot.textsTo(ADMIN).slice(1)).toEqual([
    'big.zip was left out. Telegram lets a bot take files of at most 20 MB.',
    expect.stringContaining('none.txt is empty.'),
  ]);

  expect(await say(ADMIN, { voice: bot.upload('ogg') })).toContain('I cannot listen to voice notes');
  expect(model.requests).toHaveLength(1);
});

test('typing ends with the turn, even if its draft could not be saved', async () => {
  const { bot, model, core, clock, logs, soon, say, settled } = await onTelegram();
  const rest = cue();
  model.script = (request) => saying(request, 'First half ', rest.promise);
  const refusal = sql`create trigger full before insert on drafts begin select raise(abort, 'disk full'); end`;
  await core.db.write((tx) => refusal.execute(tx.sql));

  bot.write(ADMIN, 'Go');
  await soon(() => logs.map(({ text }) => text).join()).toContain('could not be shown as it grew');
  rest.give('done');
  await settled();
  expect(bot.textsTo(ADMIN).slice(1)).toEqual(['First half done']);

  const typings = () => bot.calls.filter(({ method }) => method === 'sendChatAction').length;
  await say(ADMIN, '/status');
  const before = typings();
  for (let round = 0; round < 3; round++) {
    clock.advance(MINUTE_MS);
    await say(ADMIN, '/status');
  }
  expect(typings()).toBe(before);
});

test('a reply grows in one message, and commands stop it, explain it and begin anew', async () => {
  const { api, bot, model, say, soon, settled } = await onTelegram();
  const rest = cue();
  model.script = (request) => saying(request, 'First half ', rest.promise);

  bot.write(ADMIN, 'Go');
  await soon(() => bot.textsTo(ADMIN).slice(1)).toEqual(['First half']);
  expect(bot.calls.map(({ method }) => method)).toContain('sendChatAction');
  model.requests[0]?.say('and more ');
  await soon(() => bot.textsTo(ADMIN).slice(1)).toEqual(['First half and more']);
  rest.give('**done**');
  await settled();
  expect(bot.sent.slice(1)).toMatchObject([
    { text: 'First half and more done', entities: [{ type: 'bold' }], edits: 2 },
  ]);

  model.script = never;
  bot.write(ADMIN, 'Stall');
  await soon(() => model.requests).toHaveLength(2);
  bot.write(ADMIN, '/status');
  expect(await say(ADMIN, '/stop')).toBe('You are admin. Helper is working on a reply.');
  expect(bot.textsTo(ADMIN).at(-1)).toBe('Stopped.');
  await model.requests[1]?.closed;

  model.script = ({ body }) => `${body.messages.length} messages`;
  await say(ADMIN, '/new@helper_bot');
  expect(await say(ADMIN, 'Fresh')).toBe('2 messages');
  expect((await api.get('agents/helper/chats')).items).toHaveLength(2);
});

test('what is written in the app is answered on the channel too, and a message that steers gets no reply of its own', async () => {
  const { api, bot, model, soon, settled } = await onTelegram();
  const step = cue<ReturnType<typeof callTool>>();
  model.script = () => (model.requests.length === 1 ? step.promise : 'Both are done.');

  bot.write(ADMIN, 'Go');
  await soon(() => model.requests).toHaveLength(1);
  const [chat] = (await api.get('agents/helper/chats')).items;
  const { turnId } = await api.post(`chats/${chat.id}/messages`, { text: 'And this', steer: true });
  step.give(callTool('plan_list', {}));
  await api.ended(turnId);
  await api.ask(chat.id, 'Sure?');
  await settled();

  expect(model.requests).toHaveLength(3);
  expect(bot.textsTo(ADMIN).slice(1)).toEqual(['Both are done.', 'Both are done.']);
});

test('the parts of a reply wait out a rate limit in order, and one that may have arrived is repeated once', async () => {
  const server = await onTelegram();
  const { api, bot, model, clock, say } = server;
  const paragraphs = ['a', 'b', 'c'].map((letter) => letter.repeat(3000));
  model.script = () => ({ text: paragraphs.join('\n\n'), finishReason: 'stop' });

  const triedAt: number[] = [];
  bot.mishap = (_, { text }) =>
    text?.startsWith('b') && triedAt.push(clock.now()) === 1
      ? { status: 429, description: 'Too Many Requests: retry after 7', retryAfter: 7 }
      : undefined;
  await say(ADMIN, 'Long');
  expect(bot.textsTo(ADMIN).slice(1)).toEqual(paragraphs);
  expect(triedAt).toHaveLength(2);
  expect(Math.max(...triedAt) - Math.min(...triedAt)).toBeGreaterThanOrEqual(7000);

  model.script = () => 'Unsure';
  bot.mishap = (method) => (method === 'sendMessage' ? 'lost' : undefined);
  await say(ADMIN, 'Again');
  expect(bot.textsTo(ADMIN).slice(4)).toEqual(['Unsure', 'Unsure']);

  const [failing] = (await api.get('notifications/failing')).items;
  expect(failing).toMatchObject({
    address: 'Telegram',
    nextAt: null,
    error: expect.stringContaining('sent twice'),
  });
  expect(await api.texts(failing.chatId, 'notice')).toEqual([
    expect.stringContaining('could not be delivered'),
  ]);

  bot.mishap = () => undefined;
  await api.post(`notifications/${failing.id}/retry`);
  await server.settled();
  expect(bot.textsTo(ADMIN).slice(4)).toHaveLength(3);
});

test('an update is confirmed only once it is stored, and a restart repeats no order and no reply', async () => {
  const server = await onTelegram();
  const { bot, model, say, soon } = server;
  await say(ADMIN, 'One');

  // Stored, but its breath has not ended. Telegram hears of no confirmation, and the stored offset grows stale.
  bot.isConfirming = false;
  bot.write(ADMIN, 'Two');
  await expect.poll(() => bot.calls.at(-1)?.params.offset).toBe(bot.nextUpdateId);
  await server.stop();
  server.clock.advance(DAY_MS);
  await server.start();
  await soon(() => bot.textsTo(ADMIN)).toContain('Echo: Two');
  bot.isConfirming = true;

  // The disk fails.
  const { db } = server.core;
  await db.sql.schema.alterTable('arrivals').renameTo('away').execute();
  bot.write(ADMIN, 'Three');
  await soon(async () => (await server.api.get('channels')).items).toMatchObject([{ state: 'failed' }]);
  expect(bot.updates.at(-1)).toMatchObject({ message: { text: 'Three' } });
  await db.sql.schema.alterTable('away').renameTo('arrivals').execute();

  await server.settled();
  await soon(() => bot.textsTo(ADMIN).slice(1)).toEqual(['Echo: One', 'Echo: Two', 'Echo: Three']);
  expect(model.requests.map(typed)).toEqual(['One', 'Two', 'Three']);
});

test("a new token's bot is heard from its own first update, and each trouble is shown with its cause", async () => {
  const server = await onTelegram();
  const { api, bot, telegram, soon, write } = server;
  const state = async () => (await api.get('channels')).items.at(-1);
  const failure = (words: string) => ({ state: 'failed', problem: expect.stringContaining(words) });
  expect(await state()).toMatchObject({ state: 'connected', bot: '@helper_bot', problem: null });

  bot.mishap = (method) =>
    method === 'getUpdates'
      ? { status: 409, description: 'Conflict: terminated by other getUpdates' }
      : undefined;
  bot.write(ADMIN, '/status');
  await soon(state).toMatchObject(failure('Another program is reading'));
  expect((await api.get('doctor')).items).toContainEqual({
    name: 'Telegram',
    status: 'failed',
    message: expect.stringContaining('(409)'),
  });

  expect((await api.get('needs')).items).toContainEqual(
    expect.objectContaining({ title: 'Helper cannot be reached by Telegram' }),
  );

  await write({ '.env': 'BOT_TOKEN=1:wrong-token-of-nobody\n' });
  await soon(state).toMatchObject(failure('Telegram refuses BOT_TOKEN'));
  expect(JSON.stringify(server.logs)).not.toMatch(/wrong-token|AAdummy/);

  const next = telegram.newBot('next_bot');
  Object.assign(next, { nextUpdateId: 5, hasWebhook: true });
  await write({ '.env': `BOT_TOKEN=${next.token}\n` });
  await soon(state).toMatchObject(failure('has a webhook'));
  next.hasWebhook = false;
  next.write(ADMIN, 'Still there?');
  await soon(() => next.textsTo(ADMIN)).toEqual(['Echo: Still there?']);

  await write({ 'agents/twin.book': `Twin\n\nCHANNEL telegram $BOT_TOKEN api=${telegram.url}\n` });
  await soon(state).toMatchObject(failure('@next_bot already belongs to Helper'));
  expect(next.conflicts).toBe(0);
});

test('an admin is shown the exact action, only an admin can decide, and the buttons go dead', async () => {
  const { api, bot, model, soon, settled, pairMember } = await onTelegram({ lines: 'PERMISSIONS ask' });
  await pairMember();
  model.script = (request) =>
    request.toolResults[0] ??
    callTool('write_file', { path: `${typed(request)}.txt`, content: '```\u202Eevil' });
  const prompts = () => bot.sent.filter(({ text }) => text.includes('asks for approval'));

  bot.write(DANA, 'first');
  await soon(prompts).toMatchObject([{ chatId: ADMIN }]);
  await soon(() => bot.textsTo(DANA).at(-1)).toContain('Waiting for an admin');
  const [prompt] = prompts();
  expect(prompt?.text).toMatch(/first\.txt[\s\S]*```\\u\{202e\}evil/);

  const allow = prompt?.keyboard?.inline_keyboard[0]?.[0]?.callback_data ?? '';
  for (const personId of [STRANGER, DANA, ADMIN, ADMIN]) bot.press(personId, allow);
  await soon(() => bot.toasts).toEqual([
    'Only a paired person can answer this.',
    'Only an admin can decide this.',
    'Allowed.',
    'This request was already allowed.',
  ]);
  await soon(() => bot.textsTo(DANA)).toHaveLength(3);
  await settled();
  expect(prompt).toMatchObject({
    keyboard: undefined,
    text: expect.stringMatching(/first\.txt[\s\S]*allowed by admin/),
  });

  bot.write(ADMIN, 'second');
  await soon(prompts).toHaveLength(2);
  await api.post(`approvals/${(await api.get('approvals')).items[0].id}`, { decision: 'deny' });
  await soon(() => prompts()[1]).toMatchObject({
    keyboard: undefined,
    text: expect.stringContaining('denied by'),
  });
});

test('NOTIFY reaches a paired person, and failures and holds arrive in plain words', async () => {
  const { api, bot, model, say, soon, pairMember } = await onTelegram({ lines: 'NOTIFY @Dana' });
  model.script = () => 'The build is **red**.';

  await nudge(api);
  await soon(async () => (await api.get('notifications/failing')).items).toMatchObject([
    { address: '@dana', error: expect.stringContaining('There is no user') },
  ]);
  await pairMember();
  expect(bot.textsTo(DANA)).toContain('Helper reports\n\nThe build is red.');
  expect((await api.post('notifications/trial')).items).toMatchObject([{ address: '@dana', ok: true }]);

  model.script = () => ({ status: 400, body: { error: { message: 'No such *model*' } } });
  expect(await say(DANA, 'Fail')).toBeDefined();
  await soon(() => bot.textsTo(DANA).filter((text) => text.includes('No such *model*'))).toEqual([
    expect.stringContaining('This turn failed.'),
  ]);

  await api.ok('PATCH', 'me', { timeZone: 'Asia/Tokyo' });
  model.script = () => usageLimit(3600);
  bot.write(ADMIN, 'Wait');
  await soon(() => bot.textsTo(ADMIN).at(-1)).toMatch(/^Your message is kept.*18:\d\d \(Asia.Tokyo\).*limit/);
  await soon(() => bot.textsTo(DANA).at(-1)).toMatch(/^.* is on hold until .*09:\d\d \(UTC\)/);
});

test("a group hears only paired people who address the bot, and uses nobody's memory, chats or files", async () => {
  const { api, bot, model, clock, say, soon, settled, pairMember, workspace } = await onTelegram();
  await pairMember();
  writeFiles(workspace(), { 'own.txt': 'pineapple file' });
  model.script = (request) =>
    request.toolResults.length > 0
      ? 'Saved.'
      : callTool('memory_write', { text: `pineapple ${typed(request)}` });
  await say(ADMIN, 'pineapple of the admin');
  await say(DANA, 'pineapple of dana');

  const earlier = model.requests.length;
  bot.write(STRANGER, '@helper_bot hello', GROUP);
  bot.write(ADMIN, 'Just chatting with @helper_bot_fan', GROUP);
  bot.write(ADMIN, '/stop@other_bot', GROUP);
  await settled();
  expect([model.requests.length, bot.textsTo(GROUP)]).toEqual([earlier, []]);

  const tools = [
    { name: 'chat_search', input: { query: 'pineapple' } },
    { name: 'read_file', input: { path: 'own.txt' } },
    { name: 'plan_set', input: { message: 'Stand-up', intervalMs: 60 * MINUTE_MS, maxRunCount: 1 } },
  ];
  model.script = (request) =>
    typed(request) === 'look' && !request.toolResults[0] ? { tools } : `On ${typed(request)}`;
  expect(await say(ADMIN, '@Helper_Bot look', GROUP)).toBe('On look');
  await say(DANA, { text: 'thanks', reply_to_message: { from: { id: bot.id }, text: 'On look' } }, GROUP);
  expect(JSON.stringify(model.requests.at(-1)?.body.messages)).toContain('admin: look');

  clock.advance(60 * MINUTE_MS);
  await soon(() => bot.textsTo(GROUP).at(-1)).toContain('Stand-up');
  expect(JSON.stringify(model.requests.slice(earlier))).not.toMatch(/pineapple (of|file)/);

  const { items: turns } = await api.get('turns');
  const messages = await api.messages(turns[0].replyChatId);
  expect(messages.flatMap(({ author }: { author?: { name: string } }) => author?.name ?? [])).toEqual([
    'admin',
    'dana',
  ]);
  expect((await api.get('users')).items).toHaveLength(2);

  const { code } = await api.post('me/pairing-codes');
  expect(await say(STRANGER, `/start ${code}`, GROUP)).toContain('now void');
  expect(await say(STRANGER, code)).toContain('That code is wrong');

  const { code: pasted } = await api.post('me/pairing-codes');
  const turnCount = (await api.get('turns')).items.length;
  bot.write(DANA, 'ABCD-EFGH-JKMN', GROUP);
  expect(await say(DANA, pasted, GROUP)).toContain('now void');
  expect(await say(STRANGER, pasted)).toContain('That code is wrong');
  expect((await api.get('turns')).items).toHaveLength(turnCount);
});
