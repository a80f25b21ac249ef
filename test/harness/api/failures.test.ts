import { expect, test } from 'vitest';
import { DAY_MS } from '../../../src/base/clock.ts';
import { ManualClock } from '../../support/clock.ts';
import { mockModel } from '../../support/model.ts';
import { apiAgent, delta, rawServer, sse } from './agent.ts';

const NOW = new ManualClock().now();

test.each<[number, object, Record<string, string>, string, number?]>([
  [401, { message: 'Nope' }, {}, 'not-signed-in'],
  [400, { message: 'API key not valid.' }, {}, 'not-signed-in'],
  [403, { message: 'This project has no access to that model' }, {}, 'misconfigured'],
  [404, { message: 'model "x" not found' }, {}, 'misconfigured'],
  [400, { message: 'Too long', code: 'context_length_exceeded' }, {}, 'context-overflow'],
  [429, { message: 'Request too large for m on tokens per min (TPM)' }, {}, 'context-overflow'],
  [400, { message: 'No', code: 'content_filter' }, {}, 'refusal'],
  [429, { message: 'Slow down' }, { 'retry-after': '63' }, 'rate-limit', 63_000],
  [429, { message: 'Slow down' }, { 'retry-after': new Date(NOW + 5000).toUTCString() }, 'rate-limit', 5000],
  [429, { message: 'Slow down' }, { 'retry-after': 'soon' }, 'rate-limit'],
  [429, { message: 'Please try again in 1m2.5s.' }, {}, 'rate-limit', 62_500],
  [429, {}, { 'x-ratelimit-remaining-tokens': '0', 'x-ratelimit-reset-tokens': '250ms' }, 'rate-limit', 250],
  [429, { message: 'Slow down' }, { 'retry-after': '259200' }, 'usage-limit', 3 * DAY_MS],
  [429, { type: 'usage_limit_reached', resets_at: NOW / 1000 + 63 }, {}, 'usage-limit', 63_000],
  [429, { message: 'Pay up', code: 'insufficient_quota' }, {}, 'usage-limit'],
  [402, { message: 'Pay up' }, {}, 'usage-limit'],
  [
    400,
    { message: 'API usage limits. You will regain access on 2027-01-05 at 08:00 UTC.' },
    {},
    'usage-limit',
    DAY_MS,
  ],
  [503, { message: 'Overloaded' }, {}, 'rate-limit'],
  [502, { message: 'No upstream' }, {}, 'unreachable'],
  [500, { message: 'Oops' }, {}, 'crash'],
])('%i with %j and %j is typed as %s', async (status, error, headers, kind, waitMs) => {
  const model = await mockModel(() => ({ status, body: { error }, headers }));
  const { failure, reply } = await apiAgent(model.env).ask();

  expect({ kind: failure?.kind, retryAt: failure?.retryAt }).toEqual({
    kind,
    retryAt: waitMs && NOW + waitMs,
  });
  expect(reply).toBe('');
  expect(model.requests).toHaveLength(1);
});

test('a key that the API quotes back is not repeated', async () => {
  const message = 'Incorrect API key provided: dummy-long-key, also known as sk-proj-ab****cdef';
  const model = await mockModel(() => ({ status: 401, body: { error: { message } } }));
  const { failure } = await apiAgent({ ...model.env, OPENAI_API_KEY: 'dummy-long-key' }).ask();

  expect(failure?.message).toMatch(
    /401: .*provided: \[secret\], also known as \[secret\]\. It needs a valid OPENAI_API_KEY/,
  );
});

test('a model without tools is met with the way to turn them off', async () => {
  const model = await mockModel(() => ({ status: 400, body: { error: 'gemma does not support tools' } }));
  expect((await apiAgent(model.env).ask()).failure?.message).toContain('tools=off');
});

test.each([
  ['ends early', sse(delta({ content: 'Ha' })), 'crash', /broke off/],
  ['is empty', '', 'crash', /broke off/],
  ['is garbage', 'data: <<\u001b[2J>>\n\n', 'crash', /no chat completion: <<>>/],
  ['has the wrong shape', sse({ choices: 7 }), 'crash', /no chat completion/],
  ['is one endless line', `data: ${'x'.repeat(2 ** 24)}`, 'crash', /never ends/],
  ['carries an error', sse({ error: { code: 429, message: 'Busy' } }), 'rate-limit', /429: Busy/],
  ['is a refusal', sse(delta({ refusal: 'I will not' }, 'stop')), 'refusal', /I will not/],
  ['has no room for a word', sse(delta({}, 'length')), 'context-overflow', /out of room/],
])('a stream that %s is a failure', async (_, stream, kind, message) => {
  const { env } = await rawServer((_, response) => response.end(stream));
  expect((await apiAgent(env).ask()).failure).toMatchObject({
    kind,
    message: expect.stringMatching(message),
  });
});

test('a connection that is cut in mid-reply is a failure, and is not sent again', async () => {
  let calls = 0;
  const { env } = await rawServer((_, response) => {
    calls++;
    response.write(sse(delta({ content: 'Ha' })), () => response.destroy());
  });

  expect((await apiAgent(env).ask()).failure?.kind).toBe('crash');
  expect(calls).toBe(1);
});

test('a server that is down is named, without the password in its address', async () => {
  const { server, url } = await rawServer(() => {});
  await new Promise((resolve) => server.close(resolve));
  const { failure } = await apiAgent({ OPENAI_BASE_URL: url.replace('//', '//me:hunter2@') }).ask();

  expect(failure?.kind).toBe('unreachable');
  expect(failure?.message).toContain(`The model API at ${url} could not be reached (connect ECONNREFUSED`);
  expect(failure?.message).not.toContain('hunter2');
});
