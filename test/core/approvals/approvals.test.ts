import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DAY_MS, MINUTE_MS } from '../../../src/base/clock.ts';
import { goalChatOf } from '../../../src/core/chats/chats.ts';
import { enqueue } from '../../../src/core/turns/enqueue.ts';
import { ManualClock } from '../../support/clock.ts';
import { typed } from '../../support/cue.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { testServer } from '../../support/server.ts';

describeOnBoth('An approval', (newDatabase) => {
  /** An agent that writes whatever it is sent into a note, and replies with the tool's result. */
  async function asking(permissions = 'ask') {
    const clock = new ManualClock();
    const server = await testServer({
      database: await newDatabase(),
      clock,
      maxParallel: 1,
      files: { 'agents/helper.book': `Helper\nPERMISSIONS ${permissions}` },
      script: (request) =>
        typed(request) === 'chat'
          ? 'OK'
          : (request.toolResults[0] ?? callTool('write_file', { path: 'note.txt', content: typed(request) })),
    });
    const { api } = server;
    const open = async () => (await api.get('approvals')).items;

    return {
      server,
      api,
      clock,
      open,
      chat: await api.newChat(),
      note: join(server.workspace(), 'note.txt'),
      async answer(decision: string, reason?: string) {
        await expect.poll(open).toHaveLength(1);
        return api.post(`approvals/${(await open())[0].id}`, { decision, reason });
      },
    };
  }

  test('shows the diff, and allowing once covers that one call', async () => {
    const { api, chat, note, open, answer } = await asking();
    const turn = await api.send(chat, 'milk');
    await api.until(turn, { state: 'running', waitingFor: { kind: 'approval' } });
    expect(await open()).toMatchObject([
      { action: { kind: 'edit', diff: expect.stringContaining('+milk') } },
    ]);
    expect(existsSync(note)).toBe(false);

    const { id } = await answer('allow');
    expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempt: 1 });
    expect(readFileSync(note, 'utf8')).toBe('milk');
    expect((await api.call('POST', `approvals/${id}`, { decision: 'deny' })).status).toBe(409);

    await api.until(await api.send(chat, 'milk'), { waitingFor: { kind: 'approval' } });
  });

  test('allowed always covers the exact input and no other, until it is taken back', async () => {
    const { api, chat, answer } = await asking();
    await api.send(chat, 'milk');
    await answer('always');
    await api.ask(chat, 'milk');

    const other = await api.send(chat, 'eggs');
    await answer('deny', 'We have eggs');
    await api.ended(other);
    expect((await api.texts(chat, 'agent')).at(-1)).toContain('We have eggs');

    const [grant] = (await api.get('agents/helper/grants')).items;
    await api.ok('DELETE', `agents/helper/grants/${grant.id}`);
    await api.until(await api.send(chat, 'milk'), { waitingFor: { kind: 'approval' } });
  });

  test('parks its turn after two minutes, frees the slot, and is still good the next day', async () => {
    const { server, api, clock, chat, note, answer } = await asking();
    const turn = await api.send(chat, 'milk');
    await api.until(turn, { waitingFor: { kind: 'approval' } });

    clock.advance(2 * MINUTE_MS);
    await api.until(turn, { state: 'waiting', attempts: 0 });
    await api.ask(await api.newChat(), 'chat');
    const behind = await api.send(chat, 'chat');

    clock.advance(DAY_MS);
    expect(await api.turn(behind)).toMatchObject({ waitingFor: { kind: 'chat' } });
    await answer('allow');
    expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 1 });
    expect(
      server.model.requests.some(({ prompt }) => /request to change .*note.txt was allowed/.test(prompt)),
    ).toBe(true);
    expect(readFileSync(note, 'utf8')).toBe('milk');
  });

  test('parks its turn at a restart, and a denial is told to the next attempt', async () => {
    const { server, api, chat, note, answer } = await asking();
    const turn = await api.send(chat, 'milk');
    await api.until(turn, { waitingFor: { kind: 'approval' } });

    await server.restart();
    expect(await api.turn(turn)).toMatchObject({ state: 'waiting', attempts: 0 });
    await answer('deny', 'Not today');
    await api.ended(turn);
    expect(server.model.requests.at(-1)?.prompt).toContain('was denied (Not today)');
    expect((await api.messages(chat)).at(-1).toolCalls[0]).toMatchObject({
      name: 'write_file',
      state: 'denied',
    });
    expect(existsSync(note)).toBe(false);
  });

  test("for a wake-up steps aside, and lets the agent's other work run", async () => {
    const { server, api, clock, answer } = await asking();
    const wake = (text: string) =>
      server.core.db.write(async (tx) =>
        enqueue(tx, {
          chat: await goalChatOf(tx, server.core.agents.require('helper').id),
          source: 'wake-up',
          text,
        }),
      );
    const [first, second] = [await wake('milk'), await wake('chat')];
    await api.until(first.id, { waitingFor: { kind: 'approval' } });

    clock.advance(2 * MINUTE_MS);
    expect(await api.ended(second.id)).toMatchObject({ state: 'answered' });
    await answer('allow');
    expect(await api.ended(first.id)).toMatchObject({ state: 'answered' });
  });

  test('is withdrawn when its turn is cancelled', async () => {
    const { api, chat, open } = await asking();
    const turn = await api.send(chat, 'milk');
    await api.until(turn, { waitingFor: { kind: 'approval' } });

    await api.post(`turns/${turn}/cancel`);
    expect(await open()).toEqual([]);
  });

  test('is never asked for by a read-only agent, which is refused', async () => {
    const { api, chat, note } = await asking('read-only');

    expect((await api.ask(chat, 'milk')).toolCalls).toMatchObject([
      { state: 'denied', result: expect.stringContaining('read-only') },
    ]);
    expect(existsSync(note)).toBe(false);
  });
});
