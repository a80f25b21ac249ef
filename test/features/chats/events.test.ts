import { expect, test } from 'vitest';
import { cue, saying } from '../../support/cue.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { testServer } from '../../support/server.ts';

const joined = (deltas: { text: string }[]) => deltas.map(({ text }) => text).join('');

describeOnBoth("A chat's events", (newDatabase) => {
  test('tell a turn in order, and resume after any of them with nothing lost or doubled', async () => {
    const { api } = await testServer({
      database: await newDatabase(),
      script: (request) =>
        request.toolResults.length > 0
          ? 'All saved.'
          : saying(request, 'Saving.', callTool('memory_write', { text: 'x' })),
    });
    const chat = await api.newChat();
    const live = await api.follow(`chats/${chat}/events`);
    const reply = await api.ask(chat, 'hello');

    const stored = () => live.events.filter(({ id }) => id);
    await expect
      .poll(() => stored().map(({ id, event, data }) => `${id} ${event} ${data.state ?? data.role}`))
      .toEqual([
        '1 message user',
        '2 turn queued',
        '3 turn running',
        '4 tool running',
        '5 tool done',
        '6 message agent',
        '7 turn answered',
      ]);
    expect(reply.text).toBe('Saving.\n\nAll saved.');

    const resumed = await api.follow(`chats/${chat}/events`, { 'last-event-id': '3' });
    await expect.poll(() => resumed.events).toEqual(stored().slice(3));
  });

  test('give a late listener the text so far, and an early one nothing twice', async () => {
    const rest = cue();
    const beginning = '🙂'.repeat(1500);
    const { api } = await testServer({
      database: await newDatabase(),
      script: (request) => saying(request, `a${beginning}`, rest.promise),
    });
    const chat = await api.newChat();
    const early = await api.follow(`chats/${chat}/events`);
    const turnId = await api.send(chat, 'hello');
    await expect.poll(() => joined(early.of('delta'))).toBe(`a${beginning}`);

    const late = await api.follow(`chats/${chat}/events`);
    await expect.poll(() => late.of('delta')[0]).toMatchObject({ turnId, attempt: 1, offset: 0 });
    rest.give(' the end');

    for (const listener of [early, late]) {
      await expect.poll(() => listener.of('turn').at(-1)?.state).toBe('answered');
      expect(joined(listener.of('delta'))).toBe(`a${beginning} the end`);
      expect(listener.of('delta').some(({ text }) => /\p{Surrogate}/u.test(text))).toBe(false);
    }
  });

  test('begin with a reset when those asked for are not kept', async () => {
    const { api, core } = await testServer({ database: await newDatabase() });
    const chat = await api.newChat();
    await api.ask(chat, 'hello');
    await core.db.write((tx) => tx.sql.deleteFrom('events').where('id', '<', 3).execute());

    for (const after of [0, 99]) {
      const { events } = await api.follow(`chats/${chat}/events?after=${after}`);
      await expect.poll(() => events).toEqual([{ id: '5', event: 'reset', data: {} }]);
    }
  });
});
