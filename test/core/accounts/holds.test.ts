import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DAY_MS, MINUTE_MS } from '../../../src/base/clock.ts';
import { ManualClock } from '../../support/clock.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { commandAgent } from '../../support/processes.ts';
import { testServer } from '../../support/server.ts';

const limit = (seconds: number) => ({
  status: 429,
  headers: { 'retry-after': String(seconds) },
  body: { error: { code: 'insufficient_quota', message: 'You have used up your quota' } },
});

describeOnBoth('A hold', (newDatabase) => {
  test('on a weekly limit stops 17 agents with one notice and no attempt, through a restart, until the reset', async () => {
    const slugs = Array.from({ length: 17 }, (_, index) => `agent-${index}`);
    const clock = new ManualClock();
    const server = await testServer({
      database: await newDatabase(),
      clock,
      files: Object.fromEntries(slugs.map((slug) => [`agents/${slug}.book`, slug])),
      script: () => limit((3 * DAY_MS) / 1000),
    });
    const { api, model } = server;

    await api.post('pause');
    const chats = await Promise.all(slugs.map(api.newChat));
    const turns = await Promise.all(chats.map((chat) => api.send(chat, 'hello')));
    await api.post('resume');

    const waitingFor = { kind: 'hold', until: '2027-01-07T08:00:00.000Z' };
    for (const turn of turns) await api.until(turn, { state: 'queued', attempts: 0, waitingFor });
    await server.restart();
    expect((await api.get('server')).holds).toMatchObject([{ account: 'api', kind: 'usage-limit' }]);
    expect(model.requests.length).toBeLessThanOrEqual(3);

    model.script = () => 'back';
    clock.advanceTo(waitingFor.until);
    for (const turn of turns) expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 1 });
    expect((await Promise.all(chats.map((chat) => api.texts(chat, 'notice')))).flat()).toHaveLength(1);
  });
});

test('a stated reset 63 seconds away ends the hold then', async () => {
  const clock = new ManualClock();
  const { api, model } = await testServer({ clock, script: () => limit(63) });
  const turn = await api.send(await api.newChat(), 'hello');
  await api.until(turn, { waitingFor: { until: '2027-01-04T08:01:03.000Z' } });

  model.script = () => 'back';
  clock.advance(63_000);
  expect(await api.ended(turn)).toMatchObject({ state: 'answered' });
});

test('a login that keeps failing is tried ever more seldom, with one notice, and can be lifted by hand', async () => {
  const clock = new ManualClock();
  const { api, model } = await testServer({
    clock,
    script: () => ({ status: 401, body: { error: { message: 'Bad key' } } }),
  });
  const chat = await api.newChat();
  const turn = await api.send(chat, 'hello');

  for (const minutes of [1, 2, 4]) {
    const until = new Date(clock.now() + minutes * MINUTE_MS).toISOString();
    await api.until(turn, { attempts: 0, waitingFor: { kind: 'hold', until } });
    if (minutes < 4) clock.advanceTo(until);
  }

  model.script = () => 'in';
  await api.ok('DELETE', 'holds');
  expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 1 });
  expect(model.requests).toHaveLength(4);
  expect(await api.texts(chat, 'notice')).toHaveLength(1);
});

test("a fallback takes over with the chat's history, and the turn says who answered", async () => {
  const files = commandAgent('console.log(input.messages.map((message) => message.text).join("|"))');
  files['agents/helper.book'] = 'Helper\n\nHARNESS api\nHARNESS command ./harness.cjs\n';
  const { api, model } = await testServer({ files, script: () => 'from api' });
  const chat = await api.newChat();
  await api.ask(chat, 'one');

  model.script = () => limit(3600);
  const reply = await api.ask(chat, 'two');
  expect(reply.text.trim()).toBe('one|from api|two');
  expect(await api.turn(reply.turnId)).toMatchObject({ harness: 'command', attempts: 1 });
});

test('with no harness, messages wait and say how to connect one; a key in .env needs no restart', async () => {
  const clock = new ManualClock();
  const { api, model, dir } = await testServer({
    clock,
    harness: undefined,
    env: { OPENAI_BASE_URL: '', OPENAI_API_KEY: '' },
  });
  const turn = await api.send(await api.newChat(), 'hello');

  const { waitingFor } = await api.until(turn, { attempts: 0, waitingFor: { kind: 'hold' } });
  expect(waitingFor.message).toMatch(/retinue connect.*OPENAI_API_KEY.*--demo/);
  expect((await api.get('server')).harness).toBeNull();

  writeFileSync(join(dir, '.env'), `OPENAI_BASE_URL=${model.url}\n`);
  clock.advance(MINUTE_MS);
  expect(await api.ended(turn)).toMatchObject({ state: 'answered', harness: 'api' });
  expect((await api.get('server')).holds).toEqual([]);
});

test('a program that is missing holds its agent until the book is mended', async () => {
  const { api, write } = await testServer({
    files: { 'agents/helper.book': 'Helper\nHARNESS command no-such-program' },
  });
  const turn = await api.send(await api.newChat(), 'hello');
  await api.until(turn, {
    attempts: 0,
    waitingFor: { kind: 'hold', message: expect.stringContaining('no-such-program') },
  });

  await write({ 'agents/helper.book': 'Helper\nHARNESS api' });
  expect(await api.ended(turn)).toMatchObject({ state: 'answered' });
  await expect.poll(async () => (await api.get('server')).holds).toEqual([]);
});

test('a limit that keeps naming a reset a second away is believed only twice', async () => {
  const clock = new ManualClock();
  const { api } = await testServer({ clock, script: () => limit(1) });
  const turn = await api.send(await api.newChat(), 'hello');

  for (const until of ['08:00:01', '08:00:02', '09:00:02'].map((time) => `2027-01-04T${time}.000Z`)) {
    await api.until(turn, { attempts: 0, waitingFor: { kind: 'hold', until } });
    clock.advanceTo(until);
  }
});

test("a model that no key fits fails its own book's turn, and holds nobody", async () => {
  const env = {
    OPENAI_BASE_URL: '',
    OPENAI_API_KEY: '',
    ANTHROPIC_API_KEY: 'dummy',
    ANTHROPIC_BASE_URL: 'http://127.0.0.1:1',
  };
  const { api } = await testServer({
    env,
    model: undefined,
    files: { 'agents/helper.book': 'Helper\nMODEL sonnet' },
  });

  const { error } = await api.ended(await api.send(await api.newChat(), 'hello'));
  expect(error).toMatchObject({
    code: 'misconfigured',
    message: expect.stringContaining('anthropic/sonnet'),
  });
  expect((await api.get('server')).holds).toEqual([]);
});
