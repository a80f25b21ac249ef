import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createOpenAI } from '@ai-sdk/openai';
import { generateText, Output } from 'ai';
import { zodResponseFormat } from 'openai/helpers/zod';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { SECOND_MS } from '../../../src/base/clock.ts';
import { startProvider } from '../../harness/provider/server.ts';
import { codex } from '../../harness/subjects.ts';
import { ManualClock } from '../../support/clock.ts';
import { saying } from '../../support/cue.ts';
import { callTool } from '../../support/model.ts';
import { describeWith, testBinary } from '../../support/needs.ts';
import { bareEnvironment } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { turnsOf } from '../../support/unattended.ts';
import { chatsOf, completionsOf } from './client.ts';

const City = z.object({ city: z.string(), people: z.number() });
const BRNO = { city: 'Brno', people: 400_000 };
const ASK = { model: 'helper', messages: [{ role: 'user' as const, content: 'Which city?' }] };
const FOR_CITY = { ...ASK, response_format: zodResponseFormat(City, 'city') };

const forSchema = (schema: Record<string, unknown>) => ({
  ...ASK,
  response_format: { type: 'json_schema' as const, json_schema: { name: 'it', schema } },
});

test('a reply in JSON is the final message alone, with no fence and no suffix', async () => {
  const { api, model } = await testServer({
    files: { 'agents/helper.book': 'Helper\n\nMESSAGE SUFFIX Yours, Helper\n' },
    script: (request) =>
      request.toolResults.length > 0
        ? `\`\`\`json\n${JSON.stringify(BRNO)}\n\`\`\``
        : saying(request, 'Let me look.', callTool('plan_list', {})),
  });

  const { choices } = await completionsOf(api).stream(FOR_CITY).finalChatCompletion();
  expect(choices[0]?.message.parsed).toEqual(BRNO);
  expect(model.requests[0]?.prompt).toContain('"required":["city","people"]');

  const provider = createOpenAI({ baseURL: `${api.url}/v1`, apiKey: api.key });
  const asked = { model: provider('helper'), prompt: 'Which?', output: Output.object({ schema: City }) };
  expect((await generateText(asked)).output).toEqual(BRNO);
});

test('a reply that does not match is tried again unseen, and the model is told why', async () => {
  const clock = new ManualClock();
  const { api, model } = await testServer({ clock, script: () => '{"city":"Brno"}' });
  const stream = completionsOf(api).stream(FOR_CITY);

  await expect.poll(() => turnsOf(api)).toMatchObject([{ waitingFor: { kind: 'back-off' } }]);
  model.script = () => JSON.stringify(BRNO);
  clock.advance(2 * SECOND_MS);

  expect(await stream.finalContent()).toBe(JSON.stringify(BRNO));
  expect(model.requests.at(-1)?.prompt).toMatch(/was refused.*required property "people"/);
  expect(model.requests[0]?.body).not.toHaveProperty('response_format');
  expect(model.requests[1]?.body).toMatchObject({
    response_format: { type: 'json_schema', json_schema: { strict: true } },
  });
});

test.each(['It is Brno.', '["Brno"]'])('%s is never passed off as a JSON object', async (reply) => {
  const { api } = await testServer({ maxAttempts: 1, script: () => reply });

  await expect(
    completionsOf(api).create({ ...ASK, response_format: { type: 'json_object' } }),
  ).rejects.toMatchObject({
    status: 503,
    message: expect.stringContaining('not the JSON that was asked for'),
  });
});

test('a broken schema is refused before any model is called', async () => {
  const { api } = await testServer();

  for (const schema of [
    { properties: { a: { $ref: '#/$defs/a' } } },
    { items: { pattern: '(' } },
    { $ref: '#' },
  ]) {
    await expect(completionsOf(api).create(forSchema(schema))).rejects.toMatchObject({
      status: 400,
      param: 'response_format',
    });
  }
  expect(await chatsOf(api)).toEqual([]);
});

test('a pattern that would take years to check fails its turn, and the server goes on', async () => {
  const { api, model } = await testServer({ script: () => JSON.stringify(`${'a'.repeat(80)}!`) });

  await expect(completionsOf(api).create(forSchema({ pattern: '^(a+)+$' }))).rejects.toThrow(
    /Simplify the schema/,
  );
  expect(model.requests).toHaveLength(1);
});

describeWith('Codex', testBinary('codex'), () => {
  test('holds its model to a strict schema, for that turn alone', async () => {
    const provider = await startProvider();
    onTestFinished(provider.close);
    const { PATH, HOME } = bareEnvironment();
    symlinkSync(testBinary('codex').path, join(PATH, 'codex'));
    const env = { PATH, ...codex.environment(provider.url, HOME) };
    const { api } = await testServer({ harness: codex.name, model: codex.model, env });

    provider.will(JSON.stringify(BRNO));
    const { choices } = await completionsOf(api).parse(FOR_CITY);
    expect(choices[0]?.message.parsed).toEqual(BRNO);
    expect(JSON.parse(provider.heard).text.format).toMatchObject({
      strict: true,
      schema: { required: ['city', 'people'] },
    });

    const reply = { role: 'assistant' as const, content: choices[0]?.message.content };
    await completionsOf(api).create({ ...ASK, messages: [...ASK.messages, reply, ...ASK.messages] });
    expect(await chatsOf(api)).toHaveLength(1);
    expect(JSON.parse(provider.heard).text?.format).toBeUndefined();
  });
});
