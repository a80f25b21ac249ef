import type { RequestListener } from 'node:http';
import { describe, expect, test } from 'vitest';
import { endpointOf } from '../../../src/harness/api/endpoint.ts';
import type { OfferedTool } from '../../../src/harness/contract.ts';
import { callTool, mockModel } from '../../support/model.ts';
import { ANSWERED, apiAgent, delta, rawServer, sse } from './agent.ts';

const tool = (name: string, run: (input: unknown) => string | Promise<string>): OfferedTool => ({
  name,
  description: `Does "${name}"`,
  inputSchema: { type: 'object' },
  call: async (input) => ({ text: await run(input), isError: false }),
});

describe('choosing the API', () => {
  const local = { OPENAI_BASE_URL: 'http://127.0.0.1:1/v1' };
  const router = { OPENAI_BASE_URL: 'https://openrouter.ai/api/v1', OPENAI_API_KEY: 'k' };

  test.each([
    [{ OPENAI_API_KEY: ' k\r' }, null, { protocol: 'responses', key: 'k', model: 'gpt-5.4' }],
    [local, null, { key: undefined, model: null }],
    [{ ...local, OPENAI_MODEL: 'small' }, null, { model: 'small' }],
    [{ ...local, OPENAI_MODEL: 'small' }, 'big', { model: 'big' }],
    [{ ANTHROPIC_API_KEY: 'k', OPENAI_API_KEY: '' }, null, { protocol: 'anthropic' }],
    [{ ...local, ANTHROPIC_API_KEY: 'k' }, 'anthropic/c', { protocol: 'anthropic', model: 'c' }],
    [{ MISTRAL_API_KEY: 'k' }, null, { protocol: 'mistral', model: 'mistral-medium-latest' }],
    [{ ...local, GEMINI_API_KEY: 'k' }, 'gemini/g', { protocol: 'gemini', model: 'g' }],
    [local, 'gemini/g', { protocol: 'chat-completions', model: 'gemini/g' }],
    [{ ...local, OPENAI_PROTOCOL: 'responses' }, 'm', { protocol: 'responses' }],
    [{ OPENAI_BASE_URL: 'https://api.deepseek.com/v1' }, 'd', { protocol: 'deepseek', vendor: 'OPENAI' }],
    [{ ...router, DEEPSEEK_API_KEY: 'k' }, 'deepseek/d', { protocol: 'openrouter', model: 'deepseek/d' }],
    [{ GEMINI_API_KEY: 'k' }, 'g', { kind: 'misconfigured', message: expect.stringContaining('gemini/g') }],
    [router, 'anthropic/c', { protocol: 'openrouter', model: 'anthropic/c' }],
  ])('%j with the model %s', (env, model, expected) => {
    expect(endpointOf(env, model)).toMatchObject(expected);
  });

  test.each([
    [{}, null, /Set OPENAI_API_KEY or ANTHROPIC_API_KEY/],
    [local, 'anthropic/c', /Set ANTHROPIC_API_KEY/],
    [{ ...local, OPENAI_PROTOCOL: 'grpc' }, null, /Set it to chat-completions or responses/],
    [{ OPENAI_BASE_URL: 'localhost:11434' }, null, /not an http/],
    [{ OPENAI_BASE_URL: 'https://api.openai.com/v1/' }, null, /Set OPENAI_API_KEY/],
    [{ OPENAI_API_KEY: '“key”' }, null, /character that no key has/],
  ])('%j with the model %s is unusable, with a remedy', async (env, name, remedy) => {
    expect(await apiAgent(env, { model: { name } }).probe()).toEqual({
      usable: false,
      failure: { kind: 'not-signed-in', message: expect.stringMatching(remedy) },
    });
  });

  test('the probe asks nothing, and the first listed chat model is looked up once', async () => {
    const paths: unknown[] = [];
    const listener: RequestListener = (request, response) => {
      paths.push(request.url);
      const list = JSON.stringify({ data: [{ id: 'text-embed' }, { id: 'llama' }] });
      if (request.method === 'GET') response.end(list);
      else {
        request.on('data', (body) => response.end(sse(delta({ content: JSON.parse(body).model }, 'stop'))));
      }
    };
    const { url } = await rawServer(listener, listener);
    const { ask, probe } = apiAgent({ OPENAI_BASE_URL: `${url}/v1/` });

    expect(await probe()).toMatchObject({ usable: true });
    expect(paths).toEqual([]);
    expect([(await ask()).reply, (await ask()).reply]).toEqual(['llama', 'llama']);
    expect(paths).toEqual(['/v1/models', '/v1/chat/completions', '/v1/chat/completions']);
  });
});

test('a turn streams its reply and usage, with history as real messages', async () => {
  const model = await mockModel(() => 'Hello there');
  const { ask } = apiAgent(model.env, { thinking: 'low', model: { temperature: 0 } });
  const history = [
    { role: 'user', text: 'One' },
    { role: 'agent', text: 'Two' },
  ] as const;
  const { outcome, all } = await ask('Three', { history: [...history], context: 'Noon' });

  expect(outcome).toEqual(ANSWERED);
  expect(all('text')).toMatchObject([{ text: 'Hello ' }, { text: 'there' }]);
  expect(all('usage')).toMatchObject([{ inputTokens: 10, outputTokens: 5, costUsd: null }]);
  expect(model.requests[0]?.body).toMatchObject({
    temperature: 0,
    reasoning_effort: 'low',
    messages: [
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: 'One' },
      { role: 'assistant', content: 'Two' },
      { role: 'user', content: '<context>\nNoon\n</context>\n\nThree' },
    ],
  });
});

test('thinking, a cost and a running total of usage are read, however the bytes are cut', async () => {
  const usage = (completion_tokens: number) => ({ prompt_tokens: 7, completion_tokens, cost: 0.25 });
  const stream = sse(
    { ...delta({ reasoning_content: 'Hm' }), usage: usage(1) },
    { ...delta({ content: 'Žluť 🙂' }, 'length'), usage: usage(2) },
  );
  const { env } = await rawServer((_, response) => {
    for (const byte of Buffer.from(`: ping\n${stream}`.replaceAll('\n', '\r\n'))) {
      response.write(Buffer.of(byte));
    }
    response.end();
  });
  const { reply, all, outcome } = await apiAgent(env).ask();

  expect(reply).toBe('Žluť 🙂');
  expect(all('thinking')).toMatchObject([{ text: 'Hm' }]);
  expect(all('usage')).toMatchObject([{ inputTokens: 7, outputTokens: 2, costUsd: 0.25 }]);
  expect(outcome).toEqual({ type: 'answered', caveat: expect.stringContaining('cut off') });
});

test('a call that breaks off before its usage is estimated from its text', async () => {
  const { env } = await rawServer((_, response) => {
    const event = `data: ${JSON.stringify(delta({ content: 'word '.repeat(80) }))}\n\n`;
    response.write(event, () => response.destroy());
  });
  const inputOf = async (text: string) => {
    const [usage, ...others] = (await apiAgent(env).ask(text)).all('usage');
    expect([usage, others]).toMatchObject([{ outputTokens: 100 }, []]);
    return usage?.inputTokens ?? 0;
  };

  expect((await inputOf(`Hi${'!'.repeat(4000)}`)) - (await inputOf('Hi'))).toBe(1000);
});

test('a server that cannot stream is understood', async () => {
  const { env } = await rawServer((_, response) => {
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ choices: [{ message: { content: 'Whole' } }] }));
  });
  expect(await apiAgent(env).ask()).toMatchObject({ outcome: ANSWERED, reply: 'Whole' });
});

test('the connection is kept, and one that the server dropped costs no attempt', async () => {
  const sockets: unknown[] = [];
  const { env } = await rawServer(({ socket }, response) => {
    if (sockets.push(socket) === 2) socket.resetAndDestroy();
    else response.end(sse(delta({ content: 'Hi' }, 'stop')));
  });
  const { ask } = apiAgent(env);

  expect([(await ask()).reply, (await ask()).reply]).toEqual(['Hi', 'Hi']);
  expect(sockets[1]).toBe(sockets[0]);
});

test('a setting that the model rejects is dropped with a warning', async () => {
  const rejection = {
    status: 400,
    body: { error: { message: "Unsupported parameter: 'reasoning_effort'" } },
  };
  const model = await mockModel(({ body }) => ('reasoning_effort' in body ? rejection : 'Fine'));
  const { reply, all } = await apiAgent(model.env, { thinking: 'max' }).ask();

  expect(reply).toBe('Fine');
  expect(all('warning')).toMatchObject([{ message: expect.stringContaining('thinking level max') }]);
});

test('a cancel hangs up on the model', async () => {
  const cancel = new AbortController();
  const model = await mockModel(({ say }) => new Promise(() => say('So')));
  const { outcome } = await apiAgent(model.env).ask('Go', {
    signal: cancel.signal,
    emit: () => cancel.abort(),
  });

  expect(outcome).toEqual({ type: 'aborted' });
  await model.requests[0]?.closed;
});

describe('the tool loop', () => {
  test('runs the calls of a step side by side, and starts a new paragraph after them', async () => {
    let release = (_: string) => {};
    const tools = [
      tool('first', () => new Promise((resolve) => (release = resolve))),
      tool('second', (input) => {
        release('released');
        return JSON.stringify(input);
      }),
    ];
    const model = await mockModel(({ toolResults, say }) => {
      if (toolResults.length > 0) return toolResults.join(' ');
      say('Looking.');
      return { tools: tools.map(({ name }) => ({ name, input: { n: 1 } })) };
    });
    const { reply, all } = await apiAgent(model.env).ask('Go', { tools });

    expect(reply).toBe('Looking.\n\nreleased {"n":1}');
    expect(all('tool-start')).toEqual([]);
  });

  test('joins calls that come in pieces, and tells the model of broken or unknown ones', async () => {
    const call = (id?: string, name?: string, text?: string) =>
      delta({ tool_calls: [{ id, function: { name, arguments: text } }] });
    const calls = [
      call('a', 'echo', '{"x"'),
      call(undefined, undefined, ':1}'),
      call('b', 'echo', '{'),
      call('c', 'nope'),
    ];
    const bodies: string[] = [];
    const { env } = await rawServer((request, response) =>
      request.on('data', (body) =>
        response.end(sse(...(bodies.push(String(body)) === 1 ? calls : []), delta({}, 'stop'))),
      ),
    );
    await apiAgent(env).ask('Go', { tools: [tool('echo', JSON.stringify)] });

    expect(JSON.parse(bodies[1] ?? '').messages.slice(-3)).toMatchObject([
      { tool_call_id: 'a', content: '{"x":1}' },
      { tool_call_id: 'b', content: expect.stringContaining('not JSON') },
      { tool_call_id: 'c', content: expect.stringContaining('no tool named "nope"') },
    ]);
  });

  test('gives the thinking behind a call back, as some servers demand', async () => {
    const tool_calls = [{ id: 'a', function: { name: 'list_files' }, extra_content: { signature: 's' } }];
    const bodies: string[] = [];
    const { env } = await rawServer((request, response) =>
      request.on('data', (body) =>
        response.end(
          sse(delta(bodies.push(String(body)) === 1 ? { reasoning_content: 'Hm', tool_calls } : {}, 'stop')),
        ),
      ),
    );
    await apiAgent(env).ask();

    expect(JSON.parse(bodies[1] ?? '').messages.at(-2)).toMatchObject({
      reasoning_content: 'Hm',
      tool_calls,
    });
  });

  test('ends a model that never stops calling, with its context bounded all the way', async () => {
    const model = await mockModel(() => callTool('flood', {}));
    const { ask } = apiAgent(model.env, { model: { contextTokens: 8192 } });
    const { failure } = await ask('Go', { tools: [tool('flood', () => 'x'.repeat(10 ** 6))] });

    expect(failure?.message).toMatch(/100 times/);
    expect(model.requests).toHaveLength(100);
    for (const { toolResults } of model.requests) expect(toolResults.join('').length).toBeLessThan(8192 * 3);
    expect(model.requests.at(-1)?.toolResults.at(-1)).toMatch(/^x{9000}.*\n\[Cut from 1,000,000/);
  });

  test('offers nothing to a model without tools', async () => {
    const model = await mockModel();
    await apiAgent(model.env, { model: { hasTools: false } }).ask('Go', { tools: [tool('a', () => '')] });
    expect(model.requests[0]?.body).not.toHaveProperty('tools');
  });
});
