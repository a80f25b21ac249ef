import type { ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import { MINUTE_MS, SECOND_MS } from '../../../src/base/clock.ts';
import { ManualClock } from '../../support/clock.ts';
import { cue } from '../../support/cue.ts';
import { testServer } from '../../support/server.ts';
import { ANSWERED, apiAgent, delta, rawServer, sse } from './agent.ts';
import { anthropic } from './vendors/anthropic.ts';
import { vllm } from './vendors/chat-dialects.ts';
import { vendorServer } from './vendors/vendor.ts';

const HALF = `{"path": "a.txt", "content": "${'word '.repeat(800)}`;

const piece = (text: string, finishReason?: string) =>
  sse(
    delta({ tool_calls: [{ id: 'call', function: { name: 'write_file', arguments: text } }] }, finishReason),
  );

/** Anthropic's stream of a call whose arguments end half-way, up to that point and from there on. */
function anthropicHalves(): [string, string] {
  const whole = anthropic
    .stream([{ id: 'call00001', name: 'write_file', input: { mark: 1 } }])
    .replace(JSON.stringify('{"mark":1}'), JSON.stringify(HALF))
    .replace('"stop_reason":"tool_use"', '"stop_reason":"max_tokens"');
  const at = whole.lastIndexOf('event: content_block_stop');
  return [whole.slice(0, at), whole.slice(at)];
}

test.each([
  ['half-way', vllm, piece(HALF, 'length')],
  ['before its arguments', vllm, piece('', 'length')],
  ['by Anthropic', anthropic, anthropicHalves().join('')],
  ['by a server that does not say so', vllm, piece(HALF, 'tool_calls')],
])(
  'a call that is cut off %s is explained, and the third in a row fails the turn',
  async (_, vendor, raw) => {
    const { agent, accepted } = await vendorServer(vendor, { raw });
    const { failure, all } = await agent().ask();

    expect(accepted).toHaveLength(3);
    expect(JSON.stringify(accepted[1])).toMatch(/limit of output.*smaller/);
    expect(failure).toMatchObject({ kind: 'misconfigured', message: expect.stringContaining('3 times') });
    expect(all('tool-start')).toEqual([]);
  },
);

test('a model that gets a call through between those that are cut off goes on', async () => {
  const [cutOff, whole] = [{ raw: piece(HALF, 'length') }, [{ name: 'list_files', input: {} }]];
  const { agent } = await vendorServer(vllm, cutOff, cutOff, whole, cutOff, cutOff, 'Done.');

  expect((await agent().ask()).outcome).toEqual(ANSWERED);
});

test.each([
  ['Chat Completions', vllm, piece(HALF)],
  ['Anthropic', anthropic, anthropicHalves()[0]],
])('the arguments of a call that %s breaks off in are counted as output', async (_, vendor, stream) => {
  const { url } = await rawServer((_, response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(stream),
  );
  const { all } = await apiAgent(vendor.env(url), { model: { name: vendor.model } }).ask();

  expect(all('usage')).toMatchObject([{ outputTokens: expect.toSatisfy((tokens) => tokens > 1000) }]);
});

test('a model that is writing the arguments of a call is not silent', async () => {
  const [clock, asked] = [new ManualClock(), cue<ServerResponse>()];
  const { env } = await rawServer((_, response) => asked.give(response));
  const { api } = await testServer({ clock, env, maxAttempts: 1 });
  const turn = await api.send(await api.newChat(), 'Write at length.');
  const response = await asked.promise;

  const silentMs = async () => {
    clock.advance(SECOND_MS);
    return (await api.get(`turns/${turn}/silence`)).silentMs;
  };
  for (let times = 0; times < 3; times++) {
    clock.advance(4 * MINUTE_MS);
    response.write(piece('word '));
    await expect.poll(silentMs).toBeLessThan(MINUTE_MS);
  }
  expect(await api.turn(turn)).toMatchObject({ state: 'running', attempts: 1 });
});
