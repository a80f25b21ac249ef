import { expect, test } from 'vitest';
import { saying } from '../../support/cue.ts';
import { callTool, type Script } from '../../support/model.ts';
import { testServer } from '../../support/server.ts';
import { mockServices } from '../../support/services.ts';
import { nudge } from '../../support/unattended.ts';

const HALF = 'Delete every file except';

async function reporting(script: Script, lines = '') {
  const services = await mockServices();
  const files = { 'agents/helper.book': `Helper\nNOTIFY ${services.urlOf('webhook')}\n${lines}` };
  const { api, model } = await testServer({ files, script });
  const turn = await api.ended(await nudge(api));
  return { api, model, services, turn, replies: await api.texts(turn.chatId, 'agent') };
}

test.each(['abort', 'error', 'insufficient_system_resource', 'a word of tomorrow'])(
  'a reply that ends with the reason "%s" is no answer',
  async (finishReason) => {
    const { api } = await testServer({ maxAttempts: 1, script: () => ({ text: HALF, finishReason }) });
    const chat = await api.newChat();

    expect(await api.ended(await api.send(chat, 'Go'))).toMatchObject({ state: 'failed', partialText: HALF });
    expect(await api.texts(chat, 'agent')).toEqual([]);
  },
);

test.each([
  [null, 'may be incomplete'],
  ['length', 'cut off'],
])('a reply that ends with the reason %s says so wherever it goes', async (finishReason, caveat) => {
  const { api, services, turn } = await reporting(() => ({ text: HALF, finishReason }));
  expect(await api.texts(turn.chatId, 'notice')).toEqual([expect.stringContaining(caveat)]);
  expect(await services.json(1)).toMatchObject([{ data: { text: expect.stringContaining(caveat) } }]);

  const request = { model: 'helper', messages: [{ role: 'user', content: 'Go' }] };
  expect((await api.post('/v1/chat/completions', request)).choices[0].finish_reason).toBe('length');
});

test('a model that says nothing after a tool call is asked once more, and then the chat is told', async () => {
  const { api, model } = await testServer({
    script: ({ toolResults: [result] }) =>
      result ? (result.includes('final message') ? 'No plans.' : '') : callTool('plan_list', {}),
  });
  const chat = await api.newChat();
  expect((await api.ask(chat, 'Plans?')).text).toBe('No plans.');
  expect(await api.texts(chat, 'notice')).toEqual([]);

  model.script = ({ toolResults }) => (toolResults[0] ? '' : callTool('plan_list', {}));
  await api.ask(chat, 'And now?');
  expect(await api.texts(chat, 'notice')).toEqual([expect.stringContaining('no final message')]);
  expect(model.requests).toHaveLength(6);
});

test.each([
  '**NOTHING_TO_REPORT**',
  '`NOTHING_TO_REPORT`',
  'NOTHING_TO_REPORT.',
  '"Nothing to report."',
  'NOTHING\\_TO\\_REPORT',
  '```text\nNOTHING_TO_REPORT\n```',
  '<think>The build is green.</think>\n\nNOTHING_TO_REPORT',
  'The build is green, so I stay quiet.\n</think>\n\nNOTHING_TO_REPORT',
  'NOTHING_TO_REPORT\n\nSent by Helper',
])('%j is quiet', async (reply) => {
  const { turn, replies } = await reporting(() => reply, 'MESSAGE SUFFIX Sent by Helper');
  expect(turn.isQuiet).toBe(true);
  expect(replies).toEqual(['NOTHING_TO_REPORT']);
});

test.each([
  'The disk is full, so this is no case of NOTHING_TO_REPORT.',
  'NOTHING_TO_REPORT, except that the disk is full.',
  'The page shows a stray </think> tag.',
])('%j is a report', async (reply) => {
  const { services } = await reporting(() => reply);
  expect(await services.json(1)).toMatchObject([{ data: { text: reply } }]);
});

test('only the final message is judged, stored and sent, but a person keeps all that was streamed', async () => {
  const narrating =
    (final: string): Script =>
    (request) =>
      request.toolResults[0] ? final : saying(request, 'Let me look.', callTool('plan_list', {}));

  expect((await reporting(narrating('NOTHING_TO_REPORT'))).turn.isQuiet).toBe(true);

  const { api, services, replies } = await reporting(narrating('<think>Hm.</think>The build is red.'));
  expect(replies).toEqual(['The build is red.']);
  expect(await services.json(1)).toMatchObject([{ data: { text: 'The build is red.' } }]);
  expect((await api.ask(await api.newChat(), 'Look')).text).toMatch(/^Let me look\.\n\n/);
});

test('a paste that outgrows the window loses its middle, the rest is kept, and both sides are told once', async () => {
  const { api, model } = await testServer();
  const chat = await api.newChat();
  for (const text of ['Answer in Czech.', `BEGINNING ${'word '.repeat(46_000)}END`, 'What is it?', 'Sure?']) {
    await api.ask(chat, text);
  }

  const { body, prompt } = await model.request(3);
  const [, instruction, , paste] = body.messages.map(({ content }) => content);
  expect(instruction).toBe('Answer in Czech.');
  expect(paste).toMatch(/^BEGINNING .*characters are left out.*END$/s);
  expect(prompt).toContain('middle of a long earlier message');
  expect(await api.texts(chat, 'notice')).toEqual([expect.stringContaining('beginning and end')]);
});

test('both sides are told when a chat outgrows the window', async () => {
  const { api, model } = await testServer({ model: 'mock context=3900' });
  const chat = await api.newChat();
  for (let turns = 0; turns < 24; turns++) await api.ask(chat, 'word '.repeat(30));

  expect(model.requests.at(-1)?.prompt).toContain('earliest messages of this chat are left out');
  expect(await api.texts(chat, 'notice')).toEqual([expect.stringContaining('outgrown')]);
});
