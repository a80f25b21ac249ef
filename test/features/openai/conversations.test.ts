import type OpenAI from 'openai';
import { expect, test } from 'vitest';
import type { Api } from '../../support/api.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { addPerson } from '../../support/people.ts';
import { HELPER, testServer } from '../../support/server.ts';
import { chatsOf, completionsOf, echo, historyIn } from './client.ts';

type Messages = OpenAI.ChatCompletionMessageParam[];

/** Sends the whole conversation, as a chat app does, and returns it with the reply. */
async function say(api: Api, earlier: Messages, content: string, model = 'helper') {
  const sent: Messages = [...earlier, { role: 'user', content }];
  const { data, response } = await completionsOf(api).create({ model, messages: sent }).withResponse();
  const messages = [...sent, ...data.choices.map(({ message }) => message)];
  return { messages, chat: response.headers.get('x-retinue-chat') ?? '' };
}

describeOnBoth('A conversation that is sent again', (newDatabase) => {
  test('goes on in one chat, across a restart', async () => {
    const { api, model, restart } = await testServer({ database: await newDatabase(), script: echo });
    const one = await say(api, [], 'One');
    const two = await say(api, one.messages, 'Two');
    await restart();
    await say(api, two.messages, 'Three');

    expect(await chatsOf(api)).toHaveLength(1);
    expect(await api.texts(one.chat, 'user')).toEqual(['One', 'Two', 'Three']);
    expect(historyIn(model.requests.at(-1))).toEqual(['One', 'Re: One', 'Two', 'Re: Two']);
  });

  test('forks when it is regenerated or edited, and each branch goes on', async () => {
    const { api, model } = await testServer({ database: await newDatabase(), script: echo });
    const one = await say(api, [], 'One');
    const two = await say(api, one.messages, 'Two');

    const again = await say(api, one.messages, 'Second');
    expect(historyIn(model.requests.at(-1))).toEqual(['One', 'Re: One']);
    const edited = await say(api, two.messages.with(0, { role: 'user', content: 'Uno' }), 'Three');
    expect(historyIn(model.requests.at(-1))).toEqual(['Uno', 'Re: One', 'Two', 'Re: Two']);
    expect(new Set([two.chat, again.chat, edited.chat]).size).toBe(3);

    for (const { messages, chat } of [two, again, edited])
      expect((await say(api, messages, 'On')).chat).toBe(chat);
  });

  test('by two requests at once goes on for one, and forks for the other', async () => {
    const { api } = await testServer({ database: await newDatabase(), script: echo });
    const { messages, chat } = await say(api, [], 'One');

    const both = await Promise.all([say(api, messages, 'Left'), say(api, messages, 'Right')]);
    expect(both.filter((it) => it.chat === chat)).toHaveLength(1);
  });
});

test("the same history never leads into another user's chat, another agent's, or a deleted one", async () => {
  const files = { ...HELPER, 'agents/other.book': 'Other\n' };
  const { api } = await testServer({ files, script: echo });
  const dana = await addPerson(api, 'dana');
  const { messages, chat } = await say(dana, [], 'One');

  await say(api, messages, 'As an admin');
  await say(dana, messages, 'To another', 'other');
  expect(await api.texts(chat, 'user')).toEqual(['One']);

  await dana.ok('DELETE', `chats/${chat}`);
  expect(await api.texts((await say(dana, messages, 'Two')).chat, 'user')).toEqual(['One', 'Two']);
});

test('a chat that went on in the web app is left alone, since the client has not seen that', async () => {
  const { api, model } = await testServer({ script: echo });
  const { messages, chat } = await say(api, [], 'One');
  await api.ask(chat, 'Aside');

  expect((await say(api, messages, 'Two')).chat).not.toBe(chat);
  expect(historyIn(model.requests.at(-1))).toEqual(['One', 'Re: One']);
});

test('two conversations that begin with the same words keep a chat each', async () => {
  const { api } = await testServer({ script: echo });
  const twins = [await say(api, [], 'Hi'), await say(api, [], 'Hi')];

  for (const [at, { messages }] of twins.entries()) await say(api, messages, `I am ${at}`);
  expect(await chatsOf(api)).toHaveLength(2);
});

test('system messages may change or go, replies may be trimmed, and a person may write twice in a row', async () => {
  const { api, model } = await testServer({ script: () => 'Noted.\n' });
  const clock = (time: string): Messages => [{ role: 'system', content: `Kitchen clock: ${time}` }];
  const first: Messages = [{ role: 'user', content: 'Listen.' }];
  const { chat } = await say(api, [...clock('9:00'), ...first], 'One');

  const history: Messages = [
    ...first,
    { role: 'user', content: 'One' },
    { role: 'assistant', content: 'Noted.' },
  ];
  const two = await say(api, [...clock('9:01'), ...history], 'Two');
  expect(model.requests.at(-1)?.system).toContain('Kitchen clock: 9:01');

  expect((await say(api, two.messages.slice(1), 'Three')).chat).toBe(chat);
  expect(model.requests.at(-1)?.system).not.toContain('Kitchen clock');
});

test("another model's tool calls are left out of the history, and a result to go on from is refused", async () => {
  const { api, model } = await testServer();
  const call = { id: 'call_1', type: 'function' as const, function: { name: 'weather', arguments: '{}' } };
  const messages: Messages = [
    { role: 'user', content: 'Rain?' },
    { role: 'assistant', content: null, tool_calls: [call] },
    { role: 'tool', tool_call_id: call.id, content: 'dry' },
  ];

  await expect(completionsOf(api).create({ model: 'helper', messages })).rejects.toMatchObject({
    status: 400,
    message: expect.stringContaining("ends with a tool's result"),
  });
  await say(api, [...messages, { role: 'assistant', content: 'No.' }], 'Sure?');
  expect(historyIn(model.requests.at(-1))).toEqual(['Rain?', 'No.']);
});
