import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type RequestListener, request } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { Outbound } from '../../../src/base/outbound.ts';
import { ModelCalls } from '../../../src/core/runner/model-calls.ts';
import { failed } from '../../../src/harness/contract.ts';
import { Gateway } from '../../../src/harness/gateway/gateway.ts';
import { Tally } from '../../../src/harness/gateway/tally.ts';
import { ManualClock } from '../../support/clock.ts';
import { cue } from '../../support/cue.ts';
import { FAR_HOST, forwardProxy, listen } from '../../support/tunnel.ts';

const KEY = 'sk-the-real-key';
const STREAM = { 'content-type': 'text/event-stream' };
const events = (...all: object[]) => all.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
const START = {
  type: 'message_start',
  message: {
    model: 'claude-sonnet-4-5',
    usage: {
      input_tokens: 5,
      cache_creation_input_tokens: 15,
      cache_read_input_tokens: 80,
      output_tokens: 1,
    },
  },
};

async function setUp(
  answer: RequestListener = (_, response) => response.end('{}'),
  env = {},
  host = '127.0.0.1',
) {
  const seen: { line: string; headers: IncomingHttpHeaders }[] = [];
  const provider = createServer((incoming, response) => {
    seen.push({ line: `${incoming.method} ${incoming.url}`, headers: incoming.headers });
    answer(incoming, response);
  });

  const booked: unknown[] = [];
  const progress = { meter: (usage: object, model: string) => booked.push({ ...usage, model }) };
  const calls = new ModelCalls(new ManualClock(), progress as never, async () => true);
  const gateway = await new Gateway(new Outbound(() => env, '/'), () => calls.admit()).open(false);
  onTestFinished(() => gateway.close());

  const loan = gateway.lend(`http://${host}:${await listen(provider)}/api/`, { 'X-Tenant': 'ours' });
  const placeholder = loan.placeholderFor(KEY);
  const post = (path: string, headers = {}, body = '{}') =>
    fetch(loan.url + path, { method: 'POST', body, headers: { 'x-api-key': placeholder, ...headers } });
  return { seen, booked, calls, loan, placeholder, post };
}

test('puts the key in the headers that carry one, and in no other', async () => {
  const { seen, placeholder, post } = await setUp();
  await post('/v1/messages?beta=true', {
    authorization: `Bearer ${placeholder}`,
    'anthropic-beta': placeholder,
  });

  const headers = {
    'x-api-key': KEY,
    authorization: `Bearer ${KEY}`,
    'anthropic-beta': placeholder,
    'x-tenant': 'ours',
  };
  expect(seen).toMatchObject([{ line: 'POST /api/v1/messages?beta=true', headers }]);
});

test("leads to the model's routes alone", async () => {
  const { seen, booked, loan } = await setUp();
  async function statusOf(line: string) {
    const [method, rest] = line.split(' ');
    const { origin, pathname } = new URL(loan.url);
    const [answer] = await once(request(origin, { method, path: pathname + rest }).end(), 'response');
    return answer.resume().statusCode;
  }

  const closed = [
    ...['POST /v1/files', 'POST /v1/messages/batches', 'GET /v1/organizations/api_keys', 'GET /v1/responses'],
    ...[
      'POST /v1/threads/thread_1/messages',
      'DELETE /v1/models/ft:mine',
      'GET /v1/models/..',
      'GET /v1/models/%2e%2e',
    ],
    ...['POST /../v1/messages', 'POST /v1/files/../messages', 'POST //v1/messages', 'POST x/v1/messages'],
  ];
  for (const line of closed) expect([line, await statusOf(line)]).toEqual([line, 404]);
  expect(seen).toEqual([]);

  const free = [
    'GET /v1/models',
    'POST /v1/messages/count_tokens',
    'POST /v1beta/models/gemini-2.5-pro:countTokens',
  ];
  const paid = [
    ...['POST /responses', 'POST /v1/responses/compact', 'POST /inference/openai/v1/chat/completions'],
    ...['POST /openai/deployments/mine/chat/completions?api-version=1'],
    ...['POST /v1beta1/publishers/google/models/gemini-2.5-pro:streamGenerateContent?alt=sse'],
  ];
  for (const line of [...free, ...paid]) expect([line, await statusOf(line)]).toEqual([line, 200]);
  await expect.poll(() => booked).toHaveLength(paid.length);
});

test('streams, books what a call had used when its attempt ends, and then calls nothing', async () => {
  const hungUp = cue();
  const { seen, booked, calls, post } = await setUp((_, response) => {
    response.on('close', hungUp.give).writeHead(200, STREAM).write(events(START));
  });

  const { value } = (await (await post('/v1/messages')).body?.getReader().read()) ?? {};
  expect(new TextDecoder().decode(value)).toBe(events(START));

  calls.close();
  await hungUp.promise;
  expect(await (await post('/v1/messages')).text()).toContain('only while a turn is running');
  expect(seen).toHaveLength(1);
  expect(booked).toMatchObject([
    { inputTokens: 100, cachedTokens: 80, outputTokens: 1, model: 'claude-sonnet-4-5' },
  ]);
});

test.each([
  ['Chat Completions', (content: string) => ({ choices: [{ delta: { role: 'assistant', content } }] })],
  ['Responses', (delta: string) => ({ type: 'response.output_text.delta', delta })],
  ['Messages', (text: string) => ({ type: 'content_block_delta', delta: { type: 'text_delta', text } })],
])('estimates a call of %s that breaks off before its usage, without its pictures', async (_, piece) => {
  const { booked, post } = await setUp((incoming, response) => {
    const said = events(piece('word '.repeat(40)), piece('more '.repeat(40)));
    incoming.resume().on('end', () => response.writeHead(200, STREAM).write(said, () => response.destroy()));
  });

  const body = JSON.stringify(['abc '.repeat(998), 'QUJD'.repeat(1000)]);
  await expect((await post('/v1/chat/completions', {}, body)).text()).rejects.toThrow();
  await expect.poll(() => booked).toMatchObject([{ inputTokens: 1000, outputTokens: 100 }]);
});

test.for(['its attempt', 'its harness'])(
  'estimates the input of a call that %s ends while the model thinks in silence',
  async (who) => {
    const received = cue();
    const { booked, calls, loan } = await setUp((incoming) => incoming.resume().on('end', received.give));
    const sent = request(`${loan.url}/v1/messages`, { method: 'POST' }).on('error', () => {});
    sent.end('abč '.repeat(100_000));
    await received.promise;

    if (who === 'its attempt') calls.close();
    else sent.destroy();
    await expect.poll(() => booked).toMatchObject([{ inputTokens: 100_000, outputTokens: 0 }]);
  },
);

test('makes nothing up for a whole answer that reports no usage', async () => {
  const { booked, post } = await setUp();
  await (await post('/v1/chat/completions')).text();
  await expect.poll(() => booked).toMatchObject([{ inputTokens: 0, outputTokens: 0 }]);
});

test("keeps the key out of a refusal, and reads the limit's end from its headers", async () => {
  const resetsAt = Date.parse('2027-01-05T00:00:00Z');
  const { booked, calls, post } = await setUp((_, response) => {
    const headers = {
      'anthropic-ratelimit-tokens-remaining': '0',
      'anthropic-ratelimit-tokens-reset': new Date(resetsAt).toISOString(),
    };
    response.writeHead(429, headers).end(`{"error":{"message":"${KEY} is over its rate limit."}}`);
  });

  const answer = await post('/v1/messages');
  expect([answer.status, await answer.text()]).toEqual([429, expect.not.stringContaining(KEY)]);
  expect(calls.explain(failed('crash', 'Internal error'))).toMatchObject({
    failure: { kind: 'usage-limit', message: 'Internal error', retryAt: resetsAt },
  });
  expect(booked).toEqual([]);
});

test('takes a provider that hangs up for an outage', async () => {
  const { booked, calls, post } = await setUp((incoming) => incoming.socket.destroy());
  expect((await post('/v1/messages')).status).toBe(502);
  expect(calls.explain(failed('crash', 'Failed.'))).toMatchObject({ failure: { kind: 'unreachable' } });
  expect(booked).toEqual([]);
});

test("goes through the server's own proxy", async () => {
  const proxy = await forwardProxy();
  const { post } = await setUp(undefined, { HTTP_PROXY: proxy.url }, FAR_HOST);
  expect((await post('/v1/messages')).status).toBe(200);
  expect(proxy.seen).toHaveLength(1);
});

test.each([
  ['Messages', [START, { type: 'message_delta', usage: { input_tokens: 0, output_tokens: 30 } }], {}],
  [
    'Responses',
    [
      { type: 'response.created', response: { model: 'claude-sonnet-4-5', usage: null } },
      { type: 'response.output_text.delta', delta: '"usage": {"input_tokens": 9999}' },
      {
        type: 'response.completed',
        response: {
          usage: { input_tokens: 100, input_tokens_details: { cached_tokens: 80 }, output_tokens: 30 },
        },
      },
    ],
    {},
  ],
  [
    'Chat Completions, with reasoning in the total alone',
    [
      { model: 'claude-sonnet-4-5', choices: [{ delta: { content: 'Žluť' } }], usage: null },
      {
        choices: [],
        usage: {
          prompt_tokens: 100,
          prompt_tokens_details: { cached_tokens: 80 },
          completion_tokens: 10,
          total_tokens: 130,
          cost: 0.5,
        },
      },
    ],
    { costUsd: 0.5 },
  ],
  [
    'Gemini',
    [10, 20].map((candidatesTokenCount) => ({
      modelVersion: 'claude-sonnet-4-5',
      usageMetadata: {
        promptTokenCount: 100,
        cachedContentTokenCount: 80,
        candidatesTokenCount,
        thoughtsTokenCount: 10,
      },
    })),
    {},
  ],
])('reads the usage of %s, however the stream is cut', (_, all, more) => {
  const tally = new Tally();
  for (const piece of `${events(...all)}data: [DONE]\n\n`.match(/.{1,7}/gs) ?? []) tally.read(piece, true);

  expect(tally.total()).toMatchObject({
    inputTokens: 100,
    cachedTokens: 80,
    outputTokens: 30,
    costUsd: null,
    ...more,
  });
  expect(tally.model).toBe('claude-sonnet-4-5');
});

test('reads the usage of an answer that is not streamed', () => {
  const tally = new Tally();
  tally.read(JSON.stringify(START.message), false);
  expect(tally.total()).toMatchObject({ inputTokens: 100, outputTokens: 1 });
});
