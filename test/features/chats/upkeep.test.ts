import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createChat } from '../../../src/core/chats/chats.ts';
import { enqueue } from '../../../src/core/turns/enqueue.ts';
import type { Api } from '../../support/api.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { scratch } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';

const stall = () => new Promise<never>(() => {});

async function attach(api: Api, chatId: string, name: string, body: string | Uint8Array = 'content') {
  const response = await api.fetch(`/api/v1/chats/${chatId}/attachments?${new URLSearchParams({ name })}`, {
    method: 'POST',
    body,
  });
  return { status: response.status, ...JSON.parse(await response.text()) };
}

describeOnBoth('the upkeep of chats', (newDatabase) => {
  test('deleting a chat stops its turns, and removes its consultations and attachments', async () => {
    const { api, model, workspace } = await testServer({
      database: await newDatabase(),
      files: {
        'agents/helper.book': 'Helper\n\nTEAM {Clerk}\n',
        'agents/clerk.book': 'Clerk\n\nGOAL File.\n',
      },
      script: ({ body }) =>
        body.tools?.some((tool) => tool.function.name === 'team_chat_clerk')
          ? callTool('team_chat_clerk', { message: 'Well?' })
          : stall(),
    });
    const [chatId, otherId] = [await api.newChat(), await api.newChat()];
    const [gone, kept] = [await attach(api, chatId, 'a.txt'), await attach(api, otherId, 'a.txt')];
    await api.send(chatId, 'Ask the clerk');
    await api.send(chatId, 'And then');
    const asked = await model.request(1);
    const [consultation] = (await api.get('agents/clerk/chats')).items;
    expect((await api.call('DELETE', `chats/${consultation.id}`)).status).toBe(409);

    await api.ok('DELETE', `chats/${chatId}`);
    await asked.closed;

    expect((await api.call('GET', `chats/${chatId}`)).status).toBe(404);
    expect([(await api.get('agents/clerk/chats')).items, (await api.get('turns')).items]).toEqual([[], []]);
    expect([gone, kept].map(({ path }) => existsSync(join(workspace(), path)))).toEqual([false, true]);
    expect(model.requests).toHaveLength(2);
  });

  test('the goal chat cannot be deleted, and deleting another gives no budget back', async () => {
    const { api, core } = await testServer({ database: await newDatabase() });
    const goal = await api.post('agents/helper/review');
    const hooked = await core.db.write(async (tx) => {
      const chat = await createChat(tx, {
        agentId: core.agents.require('helper').id,
        kind: 'user',
        ownerId: null,
      });
      return enqueue(tx, { chat, text: 'Deployed', source: 'webhook' });
    });
    await api.ended(hooked.id);

    await api.ended(goal.turnId);

    expect(await api.call('DELETE', `chats/${goal.chatId}`)).toMatchObject({ status: 409 });
    await api.ok('DELETE', `chats/${hooked.chatId}`);
    expect((await api.get('agents/helper/budgets')).items).toMatchObject([{ spent: 2 }]);
  });

  test('a transcript is read in whole turns from any place, and a retry takes its notices along', async () => {
    const { api } = await testServer({
      database: await newDatabase(),
      script: ({ prompt }) => (prompt.endsWith('q1') ? { text: '', finishReason: 'content_filter' } : 'OK'),
    });
    const chatId = await api.newChat();
    await api.post('pause');
    const turnIds: string[] = [];
    for (let index = 0; index < 5; index++) turnIds.push(await api.send(chatId, `q${index}`));
    await api.post('resume');
    await api.ended(turnIds[4] ?? '');

    async function read(query: string) {
      const page = await api.get(`chats/${chatId}/transcript?${query}`);
      const texts = page.items.map((item: { setback?: string; text: string }) => item.setback ?? item.text);
      return { ...page, texts: texts.join(' ') };
    }
    const middle = await read(`limit=2&around=${turnIds[2]}`);
    expect(middle.texts).toBe('q1 failure q2 OK q3 OK');
    expect(await read(`before=${middle.older}`)).toMatchObject({ texts: 'q0 OK', older: null });
    expect(await read(`after=${middle.newer}`)).toMatchObject({ texts: 'q4 OK', newer: null });

    await api.post(`turns/${turnIds[1]}/retry`);
    await api.ended(turnIds[1] ?? '');
    expect(await read('limit=1&around=unknown')).toMatchObject({ texts: 'q1 failure failure', newer: null });
    expect((await api.fetch(`/api/v1/chats/${chatId}/transcript?before=1&after=1`)).status).toBe(400);
  });

  test('an export holds the whole chat in turn order', async () => {
    const { api } = await testServer({
      database: await newDatabase(),
      script: ({ prompt }) => `Re: ${prompt.match(/č\d+/)}`,
    });
    const chatId = await api.newChat();
    const questions = Array.from({ length: 11 }, (_, index) => `č${index}`);

    await api.post('pause');
    let lastId = '';
    for (const text of questions) lastId = await api.send(chatId, text);
    await api.post('resume');
    await api.ended(lastId);

    const { messages } = await api.get(`chats/${chatId}/export?format=json`);
    expect(messages.map(({ text }: { text: string }) => text)).toEqual(
      questions.flatMap((text) => [text, `Re: ${text}`]),
    );

    const response = await api.fetch(`/api/v1/chats/${chatId}/export`);
    expect(response.headers.get('content-disposition')).toMatch(
      new RegExp(`^attachment; .*helper-[\\d-]+-c0-${chatId.slice(-6)}.md$`),
    );
    expect(await response.text()).toMatch(/^# č0\n\n## admin, .+ \(UTC\)\n\nč0\n\n## Helper, .+\n\nRe: č0\n/);
  });
});

test('an attachment gets a harmless name in its chat’s folder, and replaces nothing', async () => {
  const { api, workspace } = await testServer();
  const chatId = await api.newChat();
  const names = [
    ['report.pdf', 'report.pdf'],
    ['report.pdf', 'report-2.pdf'],
    ['../../MEMORY.md', 'MEMORY.md'],
    ['C:\\Users\\me\\Q3 plan (final).xlsx', 'Q3-plan-final.xlsx'],
    ['-rf $(x)\n.sh', 'rf-x.sh'],
    ['..', 'file'],
    ['Smlouva c\u030C.1.docx', 'Smlouva-č.1.docx'],
    [`${'𠮷'.repeat(200)}.txt`, `${'𠮷'.repeat(48)}.txt`],
  ] as const;

  for (const [given, saved] of names) {
    expect(await attach(api, chatId, given, given)).toMatchObject({
      status: 201,
      path: `attachments/${chatId}/${saved}`,
    });
    expect(readFileSync(join(workspace(), 'attachments', chatId, saved), 'utf8')).toBe(given);
  }
});

test('an attachment is refused past 25 MiB, and never follows a link out of the workspace', async () => {
  const { api, workspace } = await testServer();
  const chatId = await api.newChat();
  expect(await attach(api, chatId, 'big', new Uint8Array(25 * 2 ** 20 + 1))).toMatchObject({
    status: 413,
    error: { message: expect.stringContaining('25 MiB') },
  });

  const outside = scratch({ [`${chatId}/kept`]: '' });
  mkdirSync(workspace(), { recursive: true });
  symlinkSync(outside, join(workspace(), 'attachments'));
  expect(await attach(api, chatId, 'a.txt')).toMatchObject({ status: 403, error: { code: 'symbolic_link' } });

  await api.ok('DELETE', `chats/${chatId}`);
  expect(readdirSync(join(outside, chatId))).toEqual(['kept']);
});
