import { mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { DAY_MS } from '../../../src/base/clock.ts';
import { ManualClock } from '../../support/clock.ts';
import { typed } from '../../support/cue.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { testServer } from '../../support/server.ts';
import { nudge, turnsOf } from '../../support/unattended.ts';
import { withHook } from '../webhooks/rig.ts';

const TEAM = {
  'agents/helper.book': 'Helper\n\nTEAM Ask {Scout}.\n',
  'agents/scout.book': 'Scout\n\nGOAL Look around.\n',
};

describeOnBoth('Retention', (newDatabase) => {
  test('prunes events after a week, and keeps their chat', async () => {
    const clock = new ManualClock();
    const server = await testServer({ database: await newDatabase(), clock });
    const chat = await server.api.newChat();
    await server.api.ask(chat, 'old');
    clock.advance(6 * DAY_MS);
    await server.api.ask(chat, 'recent');

    clock.advance(2 * DAY_MS);
    await server.restart();
    const ids = async () =>
      (await server.core.db.sql.selectFrom('events').select('id').orderBy('id').execute()).map(
        ({ id }) => id,
      );
    await expect.poll(ids).toEqual([6, 7, 8, 9, 10]);
    expect(await server.api.texts(chat, 'user')).toEqual(['old', 'recent']);
  });

  test("removes the chat of a webhook's subject once nothing is left in it", async () => {
    const clock = new ManualClock();
    const server = await withHook(
      { subject: 'body.host' },
      {
        database: await newDatabase(),
        clock,
        script: (request) => (typed(request).includes('down') ? 'It is down.' : 'NOTHING_TO_REPORT'),
      },
    );
    const deliver = async (host: string, state: string) =>
      server.api.ended((await server.send({ host, state })).turnId);
    const statusOf = async ({ chatId }: { chatId: string }) =>
      (await server.api.call('GET', `chats/${chatId}`)).status;

    const quiet = await deliver('web', 'fine');
    await deliver('db', 'fine');
    const reported = await deliver('db', 'down');
    clock.advance(8 * DAY_MS);

    await expect.poll(() => statusOf(quiet)).toBe(404);
    expect(await server.api.texts(reported.chatId, 'agent')).toEqual(['It is down.']);
    expect(await deliver('web', 'down')).toMatchObject({ state: 'answered', chatId: quiet.chatId });
  });

  test('keeps a quiet wake-up that someone has marked as bad', async () => {
    const clock = new ManualClock();
    const server = await testServer({
      database: await newDatabase(),
      clock,
      script: () => 'NOTHING_TO_REPORT',
    });
    const { api } = server;
    const marked = await api.ended(await nudge(api));
    const other = await api.ended(await nudge(api));
    await api.ok('PUT', `turns/${marked.id}/mark`, { note: 'The build was red.' });

    clock.advance(8 * DAY_MS);
    await expect.poll(async () => (await api.call('GET', `turns/${other.id}`)).status).toBe(404);
    expect((await api.get('agents/helper/marks')).items).toMatchObject([{ turnId: marked.id }]);
  });

  test('forgets quiet work after a week and shortens tool calls after a month, and keeps reports and costs', async () => {
    const clock = new ManualClock();
    let verdict = 'NOTHING_TO_REPORT';
    const server = await testServer({
      database: await newDatabase(),
      clock,
      files: TEAM,
      script(request) {
        if (request.system.includes('You are Scout')) return `Saw a zebra. ${'x'.repeat(9000)}`;
        if (typed(request) === 'Hello') return 'Hi';
        return request.toolResults[0] ? verdict : callTool('team_chat_scout', { message: 'Look' });
      },
    });
    const { api } = server;
    const passDays = (days: number) =>
      server
        .stop()
        .then(() => clock.advance(days * DAY_MS))
        .then(server.start);
    const state = join(server.dir, '.retinue/state', basename(server.workspace()));
    // The clearing pauses between batches.
    const folders = () => {
      clock.advance(50);
      return readdirSync(state).sort();
    };
    const rowsOf = (table: 'messages' | 'searchEntries' | 'chats') =>
      server.core.db.sql.selectFrom(table).selectAll().execute();

    await api.ask(await api.newChat(), 'Hello');
    const quiet = await api.ended(await nudge(api));
    verdict = 'The build is red.';
    const report = await api.ended(await nudge(api));
    const resultOfCall = async () =>
      JSON.stringify((await api.messages(report.chatId)).at(-1).toolCalls[0].result);
    mkdirSync(join(state, 'api.cache'));
    mkdirSync(join(state, 'langgraph'));
    utimesSync(join(state, 'langgraph'), 0, 0);
    expect((await api.get('search?q=NOTHING_TO_REPORT')).items).toHaveLength(1);
    const [spent, entries] = [await api.get('spend?by=agent'), await rowsOf('searchEntries')];

    await passDays(9);
    await expect.poll(folders).toEqual(['api', 'api.cache', 'langgraph']);
    expect((await api.call('GET', `turns/${quiet.id}`)).status).toBe(404);
    expect(await api.messages(quiet.chatId)).toEqual([]);
    expect(await turnsOf(api)).toHaveLength(3);
    expect((await rowsOf('searchEntries')).length).toBe(entries.length - 5);
    expect(await api.get('spend?by=agent')).toEqual(spent);
    expect((await api.get('activity')).days).toContainEqual(expect.objectContaining({ unattendedTurns: 2 }));
    expect((await resultOfCall()).length).toBeGreaterThan(9000);

    await passDays(22);
    await expect.poll(folders).toEqual(['langgraph']);
    expect(await resultOfCall()).toMatch(/Saw a zebra/);
    expect((await resultOfCall()).length).toBeLessThan(2100);
    expect(await api.texts(report.chatId, 'agent')).toEqual([verdict]);
  });
});
