import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import OpenAI from 'openai';
import { expect, onTestFinished, test } from 'vitest';
import { DAY_MS, SECOND_MS } from '../../../src/base/clock.ts';
import { startProvider } from '../../harness/provider/server.ts';
import { claude } from '../../harness/subjects.ts';
import { ManualClock } from '../../support/clock.ts';
import { cue, never, saying, typed } from '../../support/cue.ts';
import { describeOnBoth, describeOnPostgres } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { describeWith, testBinary } from '../../support/needs.ts';
import { addPerson } from '../../support/people.ts';
import { bareEnvironment } from '../../support/scratch.ts';
import { HELPER, testServer } from '../../support/server.ts';
import { OUTAGE, turnsOf, usageLimit } from '../../support/unattended.ts';
import { clientOf, completionsOf } from './client.ts';

const HELLO = { model: 'helper', messages: [{ role: 'user' as const, content: 'Hello' }] };
const TWO = { ...HELPER, 'agents/vault.book': 'Vault\n\nGOAL Keep.\nMETA VISIBILITY PRIVATE\n' };

/** Reads a stream into a list that grows. */
function reading(stream: AsyncIterable<OpenAI.ChatCompletionChunk>) {
  const chunks: OpenAI.ChatCompletionChunk[] = [];
  const done = (async () => {
    for await (const chunk of stream) chunks.push(chunk);
  })();
  done.catch(() => {});
  return { chunks, done, text: () => chunks.map(({ choices }) => choices[0]?.delta.content ?? '').join('') };
}

describeOnBoth('A chat completion', (newDatabase) => {
  test('is a new chat with the history that it sends, which its header continues', async () => {
    const { api, model } = await testServer({ database: await newDatabase(), script: () => 'It is 4.' });
    const { data, response } = await completionsOf(api)
      .create({
        model: 'helper',
        temperature: 0.2,
        messages: [
          { role: 'system', content: 'Be brief.' },
          { role: 'developer', content: [{ type: 'text', text: 'Use digits.' }] },
          { role: 'user', content: 'One and one?' },
          { role: 'assistant', content: '2' },
          {
            role: 'user',
            content: [
              { type: 'text', text: 'Two' },
              { type: 'text', text: 'and two?' },
            ],
          },
        ],
      })
      .withResponse();

    expect(data).toMatchObject({
      object: 'chat.completion',
      model: 'helper',
      choices: [{ message: { role: 'assistant', content: 'It is 4.' }, finish_reason: 'stop' }],
      usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 },
    });
    const first = await model.request(0);
    expect(first.system).toContain('Be brief.\n\nUse digits.');
    expect(first.body.messages.slice(1, 3).map(({ content }) => content)).toEqual(['One and one?', '2']);

    const chat = response.headers.get('x-retinue-chat') ?? '';
    const messages: OpenAI.ChatCompletionMessageParam[] = [
      { role: 'user', content: 'One and one?' },
      { role: 'assistant', content: '2' },
      { role: 'user', content: 'Sure?' },
    ];
    await completionsOf(api).create({ model: 'helper', messages }, { headers: { 'X-Retinue-Chat': chat } });
    expect(await api.texts(chat, 'user')).toEqual(['One and one?', 'Two\nand two?', 'Sure?']);
    expect((await model.request(1)).system).toContain('Be brief.');
  });

  test('streams text as it comes, and then usage', async () => {
    const rest = cue();
    const { api } = await testServer({
      database: await newDatabase(),
      script: (request) => saying(request, 'Well, ', rest.promise),
    });
    const stream = reading(
      await completionsOf(api).create({ ...HELLO, stream: true, stream_options: { include_usage: true } }),
    );

    await expect.poll(stream.text).toBe('Well, ');
    rest.give('hello 🙂');
    await stream.done;
    expect(stream.text()).toBe('Well, hello 🙂');
    expect(stream.chunks[0]?.choices[0]?.delta.role).toBe('assistant');
    expect(stream.chunks.slice(-2)).toMatchObject([
      { choices: [{ finish_reason: 'stop' }], usage: null },
      { choices: [], usage: { total_tokens: 15 } },
    ]);
  });
});

test.each(['/v1', '/api/openai/v1', '/agents/helper/api/openai/v1'])(
  '%s lists what its user may see, and answers',
  async (base) => {
    const { api } = await testServer({ files: TWO });
    const client = clientOf(await addPerson(api, 'dana'), base);

    expect((await client.models.list()).data).toMatchObject([{ id: 'helper', object: 'model' }]);
    expect(await client.models.retrieve('helper')).toMatchObject({ name: 'Helper' });
    await expect(client.models.retrieve('vault')).rejects.toMatchObject({
      status: 404,
      code: 'model_not_found',
    });

    const model = base.includes('helper') ? 'gpt-4o' : 'helper';
    expect(await client.chat.completions.stream({ ...HELLO, model }).finalContent()).toBe('OK');
  },
);

test('what cannot be honoured is refused by name, and nothing is stored', async () => {
  const { api } = await testServer();
  const image = { role: 'user', content: [{ type: 'image_url', image_url: { url: 'data:,' } }] };
  const tools = [{ type: 'function', function: { name: 'f' } }];
  const refused = {
    n: { n: 2 },
    tool_choice: { tools, tool_choice: { type: 'function', function: { name: 'f' } } },
    function_call: { functions: [{ name: 'f' }], function_call: { name: 'f' } },
    response_format: { response_format: { type: 'json_schema' } },
    stop: { stop: ['\n'] },
    logprobs: { logprobs: true },
    model: { model: undefined },
    messages: { messages: [...HELLO.messages, { role: 'assistant', content: 'I' }] },
    'messages[0].content[0]': { messages: [image] },
    'messages[0].role': { messages: [{ role: 'narrator', content: '1' }] },
  };

  for (const [param, fields] of Object.entries(refused)) {
    expect(await api.call('POST', '/v1/chat/completions', { ...HELLO, ...fields })).toMatchObject({
      status: 400,
      body: { error: { param, type: 'invalid_request_error', message: expect.stringContaining(param) } },
    });
  }
  expect((await api.get('agents/helper/chats')).items).toEqual([]);

  const harmless = {
    n: 1,
    tools,
    tool_choice: { type: 'allowed_tools', allowed_tools: { mode: 'auto', tools } },
    stop: null,
    logprobs: false,
    response_format: { type: 'text' },
    max_tokens: 9,
  };
  expect((await api.call('POST', '/v1/chat/completions', { ...HELLO, ...harmless })).status).toBe(200);
});

test("a wrong key, agent or chat gets the client's own error", async () => {
  const { api } = await testServer({ files: TWO });
  const inChat = (chat: string) => ({ headers: { 'X-Retinue-Chat': chat } });

  await expect(new OpenAI({ baseURL: `${api.url}/v1`, apiKey: 'no' }).models.list()).rejects.toMatchObject({
    status: 401,
    code: 'invalid_api_key',
  });
  await expect(completionsOf(api).create({ ...HELLO, model: 'helpr' })).rejects.toThrow(
    /404 .*Did you mean "helper"/,
  );
  await expect(completionsOf(api).create(HELLO, inChat(await api.newChat('vault')))).rejects.toMatchObject({
    status: 400,
    code: 'wrong_chat',
  });
  await expect(
    completionsOf(await addPerson(api, 'dana')).create(HELLO, inChat(await api.newChat())),
  ).rejects.toBeInstanceOf(OpenAI.NotFoundError);
});

test.each([false, true])('a hang-up cancels the turn (stream: %s)', async (stream) => {
  const { api, model } = await testServer({ script: (request) => saying(request, 'So') });
  const controller = new AbortController();
  const asked = completionsOf(api)
    .create({ ...HELLO, stream }, { signal: controller.signal })
    .catch(() => {});

  const { closed } = await model.request(0);
  controller.abort();
  await Promise.all([asked, closed]);
  await expect
    .poll(() => turnsOf(api))
    .toMatchObject([{ state: 'cancelled', error: { code: 'client_gone' } }]);
});

test("the server's own stop is no hang-up, and the turn is answered after it", async () => {
  const { api, model, restart } = await testServer({ script: never });
  const asked = completionsOf(api)
    .create(HELLO, { maxRetries: 0 })
    .catch((error) => error);
  await model.request(0);

  model.script = () => 'Later';
  await restart();
  expect(await asked).toBeInstanceOf(OpenAI.APIConnectionError);
  await expect.poll(() => turnsOf(api)).toMatchObject([{ state: 'answered' }]);
});

test.each([false, true])(
  'a failed turn is an error that the client does not retry (stream: %s)',
  async (stream) => {
    const { api } = await testServer({ script: () => OUTAGE, maxAttempts: 1, clock: new ManualClock() });

    await expect(completionsOf(api).create({ ...HELLO, stream })).rejects.toMatchObject({
      status: 503,
      code: 'turn_failed',
      message: expect.stringContaining('fell over'),
    });
    expect(await turnsOf(api)).toHaveLength(1);
  },
);

test('a usage limit and a pause are refused at once, and leave nothing queued', async () => {
  const { api, model } = await testServer({
    script: () => usageLimit(DAY_MS / SECOND_MS),
    clock: new ManualClock(),
  });

  for (const _ of ['runs into it', 'finds it']) {
    const error = await completionsOf(api)
      .create(HELLO)
      .catch((it) => it);
    expect(error).toBeInstanceOf(OpenAI.RateLimitError);
    expect(error.headers.get('retry-after')).toBe('86400');
  }
  await api.post('pause');
  await expect(completionsOf(api).create(HELLO)).rejects.toMatchObject({ status: 503, code: 'agent_paused' });

  expect(model.requests).toHaveLength(1);
  expect(await turnsOf(api)).toMatchObject([{ state: 'cancelled', error: { code: 'usage_limit' } }]);
});

test('an attempt that said nothing is retried unseen', async () => {
  const clock = new ManualClock();
  const { api, model } = await testServer({ script: () => OUTAGE, clock });
  const stream = completionsOf(api).stream(HELLO);

  await expect.poll(() => turnsOf(api)).toMatchObject([{ waitingFor: { kind: 'back-off' } }]);
  model.script = () => 'Second time lucky';
  clock.advance(2 * SECOND_MS);
  expect(await stream.finalContent()).toBe('Second time lucky');
});

test('an attempt that breaks off after streaming ends the stream with an error, and is not run again', async () => {
  const rest = cue<{ tools: { name: string; input: unknown }[] }>();
  const { api, model } = await testServer({
    script: (request) => (request.toolResults.length > 0 ? OUTAGE : saying(request, 'Half', rest.promise)),
    clock: new ManualClock(),
  });
  const stream = reading(await completionsOf(api).create({ ...HELLO, stream: true }));

  await expect.poll(stream.text).toBe('Half');
  rest.give({ tools: [{ name: 'plan_list', input: {} }] });
  await expect(stream.done).rejects.toMatchObject({ code: 'reply_cut_off' });
  expect(await turnsOf(api)).toMatchObject([{ state: 'cancelled', attempts: 1 }]);
  expect(model.requests).toHaveLength(2);
});

test.each([
  { code: 'spending_ceiling', cost: 6 },
  { code: 'usage_limit', cost: 0 },
])('a stream that has sent text and then cannot go on ends with $code', async ({ code, cost }) => {
  const rest = cue<ReturnType<typeof callTool>>();
  const { api, model } = await testServer({
    script: (request) =>
      request.toolResults.length > 0 ? usageLimit(86_400) : saying(request, 'Half', rest.promise),
    clock: new ManualClock(),
  });
  model.usage = { prompt_tokens: 10, completion_tokens: 5, cost };
  const stream = reading(await completionsOf(api).create({ ...HELLO, stream: true }));

  await expect.poll(stream.text).toBe('Half');
  rest.give(callTool('plan_list', {}));
  await expect(stream.done).rejects.toMatchObject({ code });
  expect(await turnsOf(api)).toMatchObject([{ state: 'cancelled', error: { code } }]);
});

test('a stream lasts through a turn that is parked for an approval', async () => {
  const clock = new ManualClock();
  const { api, model } = await testServer({
    clock,
    files: { 'agents/helper.book': 'Helper\n\nPERMISSIONS ask\n' },
    script: (request) => saying(request, 'May I?', callTool('write_file', { path: 'a.txt', content: 'A' })),
  });
  const stream = reading(await completionsOf(api).create({ ...HELLO, stream: true }));

  await expect.poll(() => turnsOf(api)).toMatchObject([{ waitingFor: { kind: 'approval' } }]);
  await expect
    .poll(() => {
      clock.advance(30 * SECOND_MS);
      return turnsOf(api);
    })
    .toMatchObject([{ state: 'waiting' }]);

  model.script = () => 'Then not.';
  await api.post(`approvals/${(await api.get('approvals')).items[0].id}`, { decision: 'deny' });
  await stream.done;
  expect(stream.text()).toBe('May I?\n\nThen not.');

  const messages = [
    ...HELLO.messages,
    { role: 'assistant' as const, content: stream.text() },
    ...HELLO.messages,
  ];
  await completionsOf(api).create({ ...HELLO, messages });
  expect((await api.get('agents/helper/chats')).items).toHaveLength(1);
});

test('a long wait is covered by white space before the answer', async () => {
  const [clock, reply] = [new ManualClock(), cue()];
  const { api, model } = await testServer({ script: () => reply.promise, clock });
  const asked = completionsOf(api).create(HELLO);
  await model.request(0);

  clock.advance(45 * SECOND_MS);
  const response = await asked.asResponse();
  const raw = response.clone().text();
  expect(response.headers.get('x-retinue-chat')).toBeTruthy();
  clock.advance(15 * SECOND_MS);

  reply.give('At last');
  expect((await asked).choices[0]?.message.content).toBe('At last');
  expect(await raw).toMatch(/^\n\n\{/);
});

describeOnPostgres('A server with no harness of its own', (postgres) => {
  const env = { OPENAI_BASE_URL: '', OPENAI_API_KEY: '' };

  test("streams a worker's reply", async () => {
    const database = await postgres().createDatabase();
    const { api, dir } = await testServer({ database, env });
    await testServer({ database, dir, role: 'worker', script: (request) => typed(request).repeat(3000) });

    expect(await completionsOf(api).stream(HELLO).finalContent()).toBe('Hello'.repeat(3000));
  });

  test('gives up if no other node takes the turn', async () => {
    const { api, core } = await testServer({ database: await postgres().createDatabase(), env });
    const asked = completionsOf(api)
      .create(HELLO)
      .catch((error) => error);

    await expect.poll(() => turnsOf(api)).toMatchObject([{ waitingFor: { kind: 'hold' } }]);
    await core.db.write((tx) =>
      tx.sql
        .updateTable('turns')
        .set({ readyAt: tx.now - 30 * SECOND_MS })
        .execute(),
    );
    expect(await asked).toMatchObject({ status: 503, code: 'harness_on_hold' });
  });
});

describeWith('A completion on Claude Code', testBinary('claude'), () => {
  test("has the client's instructions and history, and the next goes on in the same conversation", async () => {
    const provider = await startProvider();
    onTestFinished(provider.close);
    const { PATH, HOME } = bareEnvironment();
    symlinkSync(testBinary('claude').path, join(PATH, 'claude'));
    const env = { PATH, ...claude.environment(provider.url, HOME) };
    const { api } = await testServer({ harness: claude.name, model: 'default', env });

    const messages: OpenAI.ChatCompletionMessageParam[] = [
      { role: 'system', content: 'Speak in limericks.' },
      { role: 'user', content: 'The word is marzipan.' },
      { role: 'assistant', content: 'Noted.' },
      { role: 'user', content: 'Which word?' },
    ];
    await completionsOf(api).create({ model: 'helper', messages });
    expect(provider.heard).toContain('Speak in limericks.');
    expect(provider.heard).toMatch(/The word is marzipan.*Noted.*Which word/);

    messages.push({ role: 'assistant', content: 'OK' }, { role: 'user', content: 'Again?' });
    await completionsOf(api).create({ model: 'helper', messages });
    expect(provider.heard.match(/marzipan/g)).toHaveLength(1);
    expect(JSON.stringify(JSON.parse(provider.heard).messages.at(-1))).not.toContain('Which word');
  });
});
