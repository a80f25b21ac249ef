import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createOpenAI } from '@ai-sdk/openai';
import { generateText, type ModelMessage, streamText, tool } from 'ai';
import type OpenAI from 'openai';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { ManualClock } from '../../support/clock.ts';
import { cue, saying } from '../../support/cue.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { addPerson } from '../../support/people.ts';
import { writeFiles } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { OUTAGE } from '../../support/unattended.ts';
import { contentsOf, imagesIn, pngOf } from '../files/support.ts';
import { chatsOf, clientOf, echo, historyIn } from './client.ts';

const HELLO = { model: 'helper', input: 'Hello' };

const WITH_FILES: OpenAI.Responses.ResponseInput = [
  {
    role: 'user',
    content: [
      { type: 'input_text', text: 'Look.' },
      {
        type: 'input_image',
        image_url: `data:image/png;base64,${pngOf(30, 8).toString('base64')}`,
        detail: 'auto',
      },
      { type: 'input_file', filename: 'in.csv', file_data: `data:text/csv;base64,${btoa('1,2')}` },
    ],
  },
];

describeOnBoth('A response', (newDatabase) => {
  test('is continued by its id, and forks from an earlier one', async () => {
    const { api, model } = await testServer({ database: await newDatabase(), script: echo });
    const { responses } = clientOf(api);
    model.usage = { ...model.usage, prompt_tokens_details: { cached_tokens: 4 } };

    const one = await responses.create({ model: 'helper', input: 'One', instructions: 'Be brief.' });
    expect(one).toMatchObject({
      object: 'response',
      status: 'completed',
      output_text: 'Re: One',
      usage: {
        input_tokens: 10,
        input_tokens_details: { cached_tokens: 4 },
        output_tokens: 5,
        total_tokens: 15,
      },
    });

    await responses.stream({ model: 'helper', input: 'Two', previous_response_id: one.id }).finalResponse();
    expect(await chatsOf(api)).toHaveLength(1);

    await responses.create({ model: 'helper', input: 'Second', previous_response_id: one.id });
    expect(await chatsOf(api)).toHaveLength(2);
    expect(historyIn(model.requests.at(-1))).toEqual(['One', 'Re: One']);
    expect(model.requests.at(-1)?.system).toContain('Be brief.');
  });

  test('forks with the instructions that were in force at that answer', async () => {
    const { api, model } = await testServer({ database: await newDatabase() });
    const { responses } = clientOf(api);

    const first = await responses.create({ ...HELLO, instructions: 'Be brief.' }).withResponse();
    const headers = { 'x-retinue-chat': first.response.headers.get('x-retinue-chat') };
    const second = await responses.create(HELLO, { headers });
    await responses.create({ ...HELLO, instructions: 'Be florid.', previous_response_id: second.id });

    for (const { id } of [first.data, second]) {
      await responses.create({ ...HELLO, previous_response_id: id });
      expect(model.requests.at(-1)?.system.match(/Be (brief|florid)/g)).toEqual(['Be brief']);
    }
  });

  test('forks with its own copies of the earlier files, also when two go on from it at once', async () => {
    const { api, model, workspace } = await testServer({ database: await newDatabase() });
    const { responses } = clientOf(api);
    writeFiles(workspace(), { 'sum.csv': '3' });
    model.script = () => 'Here is [the sum](sum.csv).';
    const { id } = await responses.create({ model: 'helper', input: WITH_FILES });
    const [{ id: old }] = await chatsOf(api);

    model.script = echo;
    await Promise.all([1, 2].map(() => responses.create({ ...HELLO, previous_response_id: id })));
    await api.ok('DELETE', `chats/${old}`);

    const [{ id: fork }, ...others] = await chatsOf(api);
    const [asked, reply] = await api.messages(fork);
    const heard = model.requests.find(({ body }) => JSON.stringify(body).includes(`attachments/${fork}/`));
    expect(others).toEqual([]);
    expect(imagesIn(heard?.body)).toEqual(['30x8 top left']);
    expect(JSON.stringify(heard?.body)).not.toContain(old);
    expect(readFileSync(join(workspace(), 'attachments', fork, 'in.csv'), 'utf8')).toBe('1,2');
    expect([asked?.text, reply?.text]).toEqual(['Look.', 'Here is [the sum](sum.csv).']);
    expect(await contentsOf(api, asked)).toMatchObject({ 'in.csv': '1,2' });
    expect(await contentsOf(api, reply)).toEqual({ 'sum.csv': '3' });
  });

  test("holds a conversation with the AI SDK's default provider, which refers to earlier answers by id", async () => {
    const { api, model } = await testServer({ database: await newDatabase(), script: echo });
    const messages: ModelMessage[] = [];
    const call = {
      model: createOpenAI({ baseURL: `${api.url}/v1`, apiKey: api.key })('helper'),
      system: 'Be brief.',
      tools: { weather: tool({ inputSchema: z.object({ city: z.string() }) }) },
      messages,
    };

    for (const [content, ask] of [
      ['One', generateText],
      ['Two', streamText],
      ['Three', generateText],
    ] as const) {
      messages.push({ role: 'user', content });
      const result = await ask(call);
      expect([await result.text, await result.finishReason]).toEqual([`Re: ${content}`, 'stop']);
      expect(await result.usage).toMatchObject({ inputTokens: 10, outputTokens: 5 });
      messages.push(...(await result.response).messages);
    }

    expect(await chatsOf(api)).toHaveLength(1);
    expect(historyIn(model.requests.at(-1))).toEqual(['One', 'Re: One', 'Two', 'Re: Two']);
  });
});

test('a fork says which earlier files it could not copy', async () => {
  const { api, model, dir } = await testServer();
  const { responses } = clientOf(api);
  const { id } = await responses.create({ model: 'helper', input: WITH_FILES });
  await responses.create({ ...HELLO, previous_response_id: id });
  rmSync(join(dir, '.retinue/files'), { recursive: true });

  await responses.create({ ...HELLO, previous_response_id: id });
  expect(historyIn(model.requests.at(-1))?.[0]).toMatch(/^Look.*not copied.*image\.png, in\.csv/s);
});

test('output that is sent back as input goes on in the same chat', async () => {
  const { api } = await testServer({ script: echo });
  const { responses } = clientOf(api);
  const input: OpenAI.Responses.ResponseInput = [
    { role: 'user', content: [{ type: 'input_text', text: 'One' }] },
  ];

  const { output } = await responses.create({ model: 'helper', input, store: false });
  input.push(...output.filter((item) => item.type === 'message'), { role: 'user', content: 'Two' });
  expect((await responses.create({ model: 'helper', input, store: false })).output_text).toBe('Re: Two');
  expect(await chatsOf(api)).toHaveLength(1);
});

test("a stream has OpenAI's events in their order, and its text as it comes", async () => {
  const rest = cue();
  const { api } = await testServer({ script: (request) => saying(request, 'Well, ', rest.promise) });

  const events: OpenAI.Responses.ResponseStreamEvent[] = [];
  for await (const event of await clientOf(api).responses.create({ ...HELLO, stream: true })) {
    events.push(event);
    if (event.type === 'response.output_text.delta') rest.give('hello.');
  }

  expect(events.map((event) => `${event.sequence_number} ${event.type}`)).toEqual([
    '0 response.created',
    '1 response.in_progress',
    '2 response.output_item.added',
    '3 response.content_part.added',
    '4 response.output_text.delta',
    '5 response.output_text.delta',
    '6 response.output_text.done',
    '7 response.content_part.done',
    '8 response.output_item.done',
    '9 response.completed',
  ]);
  expect(events.at(-1)).toMatchObject({ response: { output: [{ content: [{ text: 'Well, hello.' }] }] } });
});

test('a reply that was cut short is incomplete', async () => {
  const { api } = await testServer({ script: () => ({ text: 'Half', finishReason: 'length' }) });

  expect(await clientOf(api).responses.stream(HELLO).finalResponse()).toMatchObject({
    status: 'incomplete',
    incomplete_details: { reason: 'max_output_tokens' },
  });
});

test('a failure in the middle of a stream is an error to both clients', async () => {
  const { api } = await testServer({
    clock: new ManualClock(),
    maxAttempts: 1,
    script: (request) =>
      request.toolResults.length > 0
        ? { ...OUTAGE, status: 400 }
        : saying(request, 'Half', { tools: [{ name: 'plan_list', input: {} }] }),
  });
  const failure = { code: 'turn_failed', message: expect.stringContaining('fell over') };

  await expect(clientOf(api).responses.stream(HELLO).finalResponse()).rejects.toMatchObject(failure);

  const errors: unknown[] = [];
  const model = createOpenAI({ baseURL: `${api.url}/v1`, apiKey: api.key })('helper');
  const result = streamText({ model, prompt: 'Hello', onError: ({ error }) => void errors.push(error) });
  expect(await result.finishReason).toBe('error');
  expect(JSON.stringify(errors)).toContain('fell over');
});

test("another user's ids, and what cannot be honoured, are refused by name", async () => {
  const { api } = await testServer();
  const { id, output } = await clientOf(api).responses.create(HELLO);
  const dana = await addPerson(api, 'dana');
  const image = { role: 'user', content: [{ type: 'input_image', image_url: 'data:,' }] };

  const refused = {
    previous_response_id: { previous_response_id: id },
    'input[0].id': {
      input: [
        { type: 'item_reference', id: output[0]?.id },
        { role: 'user', content: 'And?' },
      ],
    },
    'input[0].content[0]': { input: [image] },
    input: { input: [{ type: 'function_call_output', call_id: 'call_1', output: '1' }] },
    tool_choice: { tool_choice: 'required' },
    background: { background: true },
    conversation: { conversation: 'conv_1' },
    'text.format': { text: { format: { type: 'yaml' } } },
  };
  for (const [param, fields] of Object.entries(refused)) {
    expect(await dana.call('POST', '/v1/responses', { ...HELLO, ...fields })).toMatchObject({
      status: 400,
      body: { error: { param } },
    });
  }
  expect(await chatsOf(dana)).toEqual([]);
});
