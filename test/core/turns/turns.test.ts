import { expect, test } from 'vitest';
import { ManualClock } from '../../support/clock.ts';
import { cue, never, saying, typed } from '../../support/cue.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { type Setup, testServer } from '../../support/server.ts';

const BROKEN = { status: 500, body: { error: { message: 'The model fell over' } } };

describeOnBoth('Turns', (newDatabase) => {
  const server = async (setup: Setup = {}) => testServer({ database: await newDatabase(), ...setup });

  test('a message is answered, with its tool calls and usage', async () => {
    const { api } = await server({
      script: ({ toolResults }) => toolResults[0] ?? callTool('memory_write', { text: 'Likes tea' }),
    });
    const reply = await api.ask(await api.newChat(), 'I like tea');

    expect(reply).toMatchObject({
      text: 'Saved as entry 1.',
      toolCalls: [{ name: 'memory_write', state: 'done', arguments: { text: 'Likes tea' } }],
    });
    expect(await api.turn(reply.turnId)).toMatchObject({
      attempts: 1,
      waitingFor: null,
      harness: 'api',
      usage: { inputTokens: 20, outputTokens: 10, costUsd: 0 },
    });
  });

  test('a turn sees the earlier turns in order, and none that is queued behind it', async () => {
    const first = cue();
    const { api, model } = await server({
      script: (request) => (typed(request) === 'one' ? first.promise : `re ${typed(request)}`),
    });
    const chat = await api.newChat();
    const [, second, third] = [
      await api.send(chat, 'one'),
      await api.send(chat, 'two'),
      await api.send(chat, 'three'),
    ];

    expect(await api.turn(second)).toMatchObject({ state: 'queued', waitingFor: { kind: 'chat' } });
    first.give('re one');
    await api.ended(third);

    const histories = model.requests.map(({ body }) =>
      body.messages.slice(1, -1).map(({ content }) => content),
    );
    expect(histories).toEqual([[], ['one', 're one'], ['one', 're one', 'two', 're two']]);
  });

  test("an agent's chats run side by side, up to the limit", async () => {
    const { api, model } = await server({ maxParallel: 2, script: never });
    const turns = [];
    for (const text of ['a', 'b', 'c']) turns.push(await api.send(await api.newChat(), text));

    await model.request(1);
    expect(await api.turn(turns[2])).toMatchObject({ state: 'queued', waitingFor: { kind: 'slot' } });
    await api.post(`turns/${turns[0]}/cancel`);
    expect(typed(await model.request(2))).toBe('c');
  });

  test('the same idempotency key gives the same turn, and refuses another text', async () => {
    const { api } = await server();
    const chat = await api.newChat();
    const post = (text: string) =>
      api.call('POST', `chats/${chat}/messages`, { text }, { 'idempotency-key': 'k' });

    const [first, ...repeats] = await Promise.all([post('hello'), post('hello'), post('hello')]);
    expect(repeats).toEqual([first, first]);
    expect(await post('other')).toMatchObject({
      status: 409,
      body: { error: { code: 'idempotency_key_reused' } },
    });
    expect(await api.texts(chat, 'user')).toEqual(['hello']);
  });

  test('a failed attempt backs off in its place, and the last one fails the turn visibly', async () => {
    const clock = new ManualClock();
    const { api, model } = await server({
      clock,
      maxAttempts: 2,
      script: (request) => (typed(request) === 'bad' ? BROKEN : 'fine'),
    });
    const chat = await api.newChat();
    const [bad, good] = [await api.send(chat, 'bad'), await api.send(chat, 'good')];

    const { waitingFor } = await api.until(bad, { attempts: 1, waitingFor: { kind: 'back-off' } });
    expect(await api.turn(good)).toMatchObject({ state: 'queued' });
    clock.advanceTo(waitingFor.until);

    expect(await api.ended(bad)).toMatchObject({ state: 'failed', attempts: 2, error: { code: 'crash' } });
    expect(await api.texts(chat, 'notice')).toEqual([expect.stringContaining('The model fell over')]);
    expect(await api.ended(good)).toMatchObject({ state: 'answered' });
    expect(model.requests.map(typed)).toEqual(['bad', 'bad', 'good']);
  });

  test('cancelling stops the model, keeps what was said, and lets the next turn start', async () => {
    const { api, model } = await server({
      script: (request) => (typed(request) === 'next' ? 'done' : saying(request, 'Half')),
    });
    const chat = await api.newChat();
    const events = await api.follow(`chats/${chat}/events`);
    const [stuck, next] = [await api.send(chat, 'stuck'), await api.send(chat, 'next')];
    await expect.poll(() => events.of('delta')).toHaveLength(1);

    expect(await api.post(`turns/${stuck}/cancel`)).toMatchObject({ state: 'cancelled' });
    await model.requests[0]?.closed;
    expect(await api.ended(next)).toMatchObject({ state: 'answered' });
    expect(await api.turn(stuck)).toMatchObject({ state: 'cancelled', partialText: 'Half' });
    expect(await api.texts(chat, 'agent')).toEqual(['done']);
  });

  test('a message that was cancelled before it began never reaches the model', async () => {
    const { api, model } = await server({
      script: (request) => (typed(request) === 'next' ? 'OK' : never()),
    });
    const chat = await api.newChat();
    const [begun, retracted] = [await api.send(chat, 'begun'), await api.send(chat, 'retracted')];
    await model.request(0);
    for (const turn of [retracted, begun]) await api.post(`turns/${turn}/cancel`);

    await api.ask(chat, 'next');
    const { body, prompt } = await model.request(1);
    expect(JSON.stringify(body)).toContain('begun');
    expect(JSON.stringify(body)).not.toContain('retracted');
    expect(prompt).toContain('stopped part-way');
  });

  test('a retry goes last, and is shown the tool calls that survived', async () => {
    const { api, model } = await server({
      maxAttempts: 1,
      script: ({ toolResults }) =>
        toolResults.length > 0 ? BROKEN : callTool('memory_write', { text: 'Sent the invoice' }),
    });
    const chat = await api.newChat();
    const failed = await api.send(chat, 'first');
    await api.until(failed, { state: 'failed', toolCalls: [{ state: 'done' }] });

    model.script = () => 'fine';
    const later = await api.ask(chat, 'later');
    expect((await api.call('POST', `turns/${later.turnId}/retry`)).status).toBe(409);
    await api.post(`turns/${failed}/retry`);
    expect(await api.ended(failed)).toMatchObject({ state: 'answered', attempts: 1, error: null });

    const { body } = model.requests.at(-1) ?? expect.fail();
    expect(body.messages.slice(1)).toMatchObject([
      { content: 'later' },
      { content: 'fine' },
      { content: expect.stringMatching(/was cut off.*first$/s) },
      { tool_calls: [{ function: { name: 'memory_write', arguments: '{"text":"Sent the invoice"}' } }] },
      { role: 'tool', content: model.requests[1]?.toolResults[0] },
    ]);
  });

  test('a graceful stop spends no attempt', async () => {
    const running = await server({ maxAttempts: 1, script: never });
    const { api, model } = running;
    const turn = await api.send(await api.newChat(), 'hello');
    await model.request(0);

    model.script = () => 'back';
    await running.restart();
    expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 1, attempt: 2 });
    expect((await api.get(`turns/${turn}/attempts`)).items).toMatchObject([
      { outcome: 'stopped' },
      { outcome: 'answered' },
    ]);
  });

  test('a pause lasts through a restart, and says so', async () => {
    const running = await server();
    const { api, model } = running;
    await api.post('agents/helper/pause');
    await api.post('pause');
    const turn = await api.send(await api.newChat(), 'hello');

    await running.restart();
    expect((await api.turn(turn)).waitingFor.message).toContain('All agents are paused');
    await api.post('resume');
    expect((await api.turn(turn)).waitingFor.message).toContain('Helper is paused');
    expect(model.requests).toEqual([]);

    await api.post('agents/helper/resume');
    expect(await api.ended(turn)).toMatchObject({ state: 'answered' });
  });

  test('text is stored as typed, but for what no database holds', async () => {
    const { api } = await server({ script: typed });
    const chat = await api.newChat();
    const text = `'); drop table turns; --\r\nMESSAGE @Agent\n\u001b[2J 𝒳 é ${'$1 ? %s'}`;

    expect((await api.ask(chat, text)).text).toBe(text);
    expect((await api.ask(chat, 'a\0b\ud800')).text).toBe('a\uFFFDb\uFFFD');
    expect((await api.call('GET', 'chats/%00/messages')).status).toBe(404);
  });

  test('concurrent chats add to the memory without loss', async () => {
    const { api, model } = await server({
      maxParallel: 10,
      script: (request) => request.toolResults[0] ?? callTool('memory_write', { text: typed(request) }),
    });
    const facts = Array.from({ length: 10 }, (_, index) => `fact-${index}`);
    await Promise.all(facts.map(async (fact) => api.ask(await api.newChat(), fact)));

    model.script = () => 'OK';
    await api.ask(await api.newChat(), 'What do you know?');
    expect(
      model.requests
        .at(-1)
        ?.prompt.match(/fact-\d/g)
        ?.sort(),
    ).toEqual(facts);
  });
});
