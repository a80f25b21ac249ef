import { once } from 'node:events';
import { get } from 'node:http';
import { expect, test } from 'vitest';
import { testServer } from '../../support/server.ts';
import { chatsOf, completionsOf, echo } from './client.ts';

const QUOTED = 'USER: Book a table\nfor two\nASSISTANT: It is booked.';

/** The outline of Open WebUI's templates. */
const task = (what: string, format: string, end = '') =>
  `### Task:\n${what}\n### Output:\nJSON format: ${format}\n### Chat History:\n<chat_history>\n${QUOTED}\n</chat_history>${end}`;

const request = (content: string) => ({
  model: 'helper',
  messages: [{ role: 'user' as const, content }],
  stream: false as const,
  max_completion_tokens: 1000,
});

test('a key works under the name that a container has for its host, and only for the protocol', async () => {
  const { api } = await testServer();
  const statusOf = async (path: string, headers: Record<string, string>) => {
    const sent = get(api.url + path, { headers: { host: 'host.docker.internal:4440', ...headers } });
    const [response] = await once(sent, 'response');
    return response.resume().statusCode;
  };
  const authorization = `Bearer ${api.key}`;

  expect(await statusOf('/v1/models', { authorization })).toBe(200);
  expect(await statusOf('/v1/models', { authorization: 'Bearer wrong' })).toBe(401);
  expect(await statusOf('/v1/models', { cookie: `retinue_4440=${api.key}` })).toBe(403);
  expect(await statusOf('/v1/models', { authorization, origin: 'https://example.com' })).toBe(403);
  expect(await statusOf('/api/v1/agents', { authorization })).toBe(403);
});

test('the tools that it offers with every message do not reach the model', async () => {
  const { api, model } = await testServer();
  const tools = [{ type: 'function' as const, function: { name: 'get_current_timestamp', parameters: {} } }];

  expect(
    await completionsOf(api)
      .stream({ ...request('Hello'), stream: true, tools })
      .finalContent(),
  ).toBe('OK');
  expect(JSON.stringify(model.requests[0]?.body)).not.toContain('get_current_timestamp');
});

test('its requests for a title, tags and the like call no model and leave no chat', async () => {
  const { api, model } = await testServer();
  const chores = [
    [
      task('Generate a concise title.', '{ "title": "your concise title here" }'),
      { title: 'Book a table for two' },
    ],
    [task('Generate 1-3 broad tags, or ["General"].', '{ "tags": ["tag1"] }'), { tags: [] }],
    [task('Suggest 3-5 follow-up questions.', '{ "follow_ups": ["Question 1?"] }'), { follow_ups: [] }],
    [
      task('Generate search queries.', '{\n  "queries": ["query1"]\n}'),
      { queries: ['Book a table\nfor two'] },
    ],
    [task('You are an autocompletion system.', '{ "text": "" }', '\n<text>And</text>'), { text: '' }],
  ] as const;

  for (const [content, answer] of chores) {
    const { choices } = await completionsOf(api).create(request(content));
    expect(JSON.parse(choices[0]?.message.content ?? '')).toEqual(answer);
  }
  expect(model.requests).toEqual([]);
  expect(await chatsOf(api)).toEqual([]);
});

test('a question about a document, which begins the same way, goes to the agent', async () => {
  const { api } = await testServer({ script: echo });
  const content =
    '### Task:\nRespond to the user query.\n<context>\n{ "title": "Menu" }\n</context>\nWhat is there?';

  expect((await completionsOf(api).create(request(content))).choices[0]?.message.content).toBe(
    `Re: ${content}`,
  );
});
