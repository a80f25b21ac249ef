import { expect, onTestFinished, test } from 'vitest';
import { stall, startProvider } from '../provider/server.ts';
import { noteTool } from '../rig.ts';
import { anthropicError } from '../subjects.ts';
import { ANSWERED, apiAgent, rawServer } from './agent.ts';

const agentAt = (url: string, thinking: 'high' | null = null) =>
  apiAgent(
    { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'dummy' },
    { thinking, model: { name: 'anthropic/claude-x' } },
  );

async function provider() {
  const model = await startProvider();
  onTestFinished(model.close);
  return model;
}

test('a turn streams thinking and text, calls tools and counts each request', async () => {
  const model = await provider();
  const notes: unknown[] = [];
  model.will({ tool: 'note_down', input: { note: 'tea' } }, { text: 'All done', thinking: 'Hm' });
  const history = [{ role: 'user' as const, text: 'Earlier' }];
  const { outcome, reply, all } = await agentAt(`${model.url}/v1/`, 'high').ask('Go', {
    history,
    tools: [noteTool(notes)],
  });

  expect({ outcome, reply, notes }).toEqual({
    outcome: ANSWERED,
    reply: 'All done',
    notes: [{ note: 'tea' }],
  });
  expect(all('thinking')).toMatchObject([{ text: 'Hm' }]);
  expect(all('usage')).toMatchObject(Array(2).fill({ inputTokens: 100, outputTokens: 10 }));
  expect(model.requests[0]?.headers.authorization).toBe('Bearer dummy');
  expect(JSON.parse(model.heard)).toMatchObject({
    model: 'claude-x',
    system: [{ text: 'Be brief.' }],
    output_config: { effort: 'high' },
    messages: [
      { content: [{ text: 'Earlier' }] },
      { content: [{ text: '[This message got no reply.]' }] },
      { content: [{ text: 'Go' }] },
      { role: 'assistant', content: [{ type: 'tool_use', input: { note: 'tea' } }] },
      { role: 'user', content: [{ type: 'tool_result', content: 'Noted as entry 4711.' }] },
    ],
  });
});

test.each([
  [anthropicError(401, 'authentication_error', 'invalid x-api-key'), 'not-signed-in'],
  [anthropicError(400, 'invalid_request_error', 'Your credit balance is too low.'), 'usage-limit'],
  [anthropicError(400, 'invalid_request_error', 'prompt is too long: 2 > 1 maximum'), 'context-overflow'],
  [anthropicError(404, 'not_found_error', 'model: claude-x'), 'misconfigured'],
  [anthropicError(529, 'overloaded_error', 'Overloaded'), 'rate-limit'],
  [{ text: 'I', stopReason: 'refusal' }, 'refusal'],
])('%j is typed as %s', async (answer, kind) => {
  const model = await provider();
  model.will(answer);

  expect((await agentAt(model.url).ask()).failure?.kind).toBe(kind);
  expect(model.requests).toHaveLength(kind === 'rate-limit' ? 3 : 1);
});

test('a rate limit tells its end', async () => {
  const model = await provider();
  model.will({ ...anthropicError(429, 'rate_limit_error', 'Slow down'), headers: { 'retry-after': '63' } });
  const { ask, clock } = agentAt(model.url);

  expect((await ask()).failure).toMatchObject({ kind: 'rate-limit', retryAt: clock.now() + 63_000 });
});

const START = {
  type: 'message_start',
  message: { content: [], usage: { input_tokens: 1, output_tokens: 1 } },
};

test.each([
  ['ends early', `event: message_start\ndata: ${JSON.stringify(START)}\n\n`, 'crash'],
  ['is garbage', 'event: message_start\ndata: <<>>\n\n', 'crash'],
  [
    'carries an error',
    `event: error\ndata: ${JSON.stringify(anthropicError(0, 'overloaded_error', 'Busy').body)}\n\n`,
    'rate-limit',
  ],
])('a stream that %s is a failure', async (_, stream, kind) => {
  const { url } = await rawServer((_, response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(stream),
  );
  expect((await agentAt(url).ask()).failure?.kind).toBe(kind);
});

test('a cancel hangs up on the model', async () => {
  const model = await provider();
  const cancel = new AbortController();
  model.will(() => {
    cancel.abort();
    return stall();
  });

  expect((await agentAt(model.url).ask('Go', { signal: cancel.signal })).outcome).toEqual({
    type: 'aborted',
  });
  await model.requests[0]?.closed;
});
