import { expect, test } from 'vitest';
import { addMessage } from '../../../src/core/chats/messages.ts';
import type { Api } from '../../support/api.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { addPerson } from '../../support/people.ts';
import { testServer } from '../../support/server.ts';

interface Hit {
  chat: { id: string };
  messageId: string | null;
  cursor: string | null;
  excerpt: { before: string; match: string; after: string };
}

async function search(api: Api, q: string, rest = '') {
  let page: { items: Hit[]; next: string | null; isComplete: boolean };
  do page = await api.get(`search?${new URLSearchParams({ q })}${rest}`);
  while (!page.isComplete);
  return page;
}

const matches = async (api: Api, q: string) =>
  (await search(api, q)).items.map(({ excerpt }) => excerpt.match);

describeOnBoth('search', (newDatabase) => {
  test('finds every word, whatever its case and diacritics, the last one unfinished', async () => {
    const { api } = await testServer({
      database: await newDatabase(),
      script: () => 'Odpověď: 東京タワーは高い',
    });
    await api.ask(await api.newChat(), 'Příliš ŽLUŤOUČKÝ kůň');

    expect((await search(api, 'kun zlutou')).items).toMatchObject([
      { excerpt: { before: 'Příliš ', match: 'ŽLUŤOUČKÝ', after: ' kůň' } },
    ]);
    expect(await matches(api, 'ODPOVED')).toEqual(['Odpověď']);
    expect(await matches(api, '東京')).toEqual(['東京タワーは高い']);
    expect(await matches(api, 'kůň zebra')).toEqual([]);
  });

  test('shows the words of a reply without its Markdown', async () => {
    const table = '| Item | Price |\n|---|---|\n| `tea` | 3 |';
    const reply = `## Plan\n\n- **Buy** [quinces](https://example.com/shop)\n\n${'More. '.repeat(900)}\n\n${table}`;
    const { api } = await testServer({ database: await newDatabase(), script: () => reply });
    await api.ask(await api.newChat(), 'Hello');
    const excerpt = async (q: string) => (await search(api, q)).items[0]?.excerpt;

    expect(await excerpt('quinces')).toEqual({
      before: 'Plan Buy ',
      match: 'quinces',
      after: expect.stringMatching(/^ More\. .*…$/),
    });
    expect(await excerpt('tea')).toEqual({
      before: '…Item Price ',
      match: 'tea',
      after: ' 3',
    });
    // It is only in a link's address.
    expect(await excerpt('shop')).toMatchObject({ match: 'shop' });
  });

  test('reads no query as syntax', async () => {
    const { api } = await testServer({ database: await newDatabase() });
    await api.ask(await api.newChat(), 'salt and pepper');

    for (const q of ['"salt', "salt' & !", 'salt*', '(salt) AND', 'salt:*\\', 'salt\0']) {
      expect(await matches(api, q)).toEqual(['salt']);
    }
    for (const q of ['', '%', '"', 'salt OR sugar']) expect(await matches(api, q)).toEqual([]);
  });

  test('follows new messages, renames and deletions, and keeps members apart', async () => {
    const { api } = await testServer({ database: await newDatabase() });
    const [dana, eli] = [await addPerson(api, 'dana'), await addPerson(api, 'eli')];
    const chatId = await dana.newChat();
    await dana.ask(chatId, 'apples');
    expect(await matches(dana, 'pears')).toEqual([]);

    await dana.ask(chatId, 'pears');
    await dana.ok('PATCH', `chats/${chatId}`, { title: 'Orchard' });
    expect(await matches(dana, 'pears')).toEqual(['pears']);
    expect(await matches(dana, 'apples')).toEqual(['apples']);
    expect((await search(dana, 'orchard')).items).toMatchObject([{ messageId: null, chat: { id: chatId } }]);
    expect(await matches(eli, 'pears')).toEqual([]);
    expect(await matches(api, 'pears')).toEqual(['pears']);

    await dana.ok('DELETE', `chats/${chatId}`);
    await dana.ask(await dana.newChat(), 'plums');
    expect([await matches(dana, 'apples'), await matches(dana, 'plums')]).toEqual([[], ['plums']]);
  });

  test('pages through a long chat, and gives the cursor of each old hit', async () => {
    const { api, core } = await testServer({ database: await newDatabase() });
    const chatId = await api.newChat();
    await core.db.write(async (tx) => {
      for (let index = 0; index < 500; index++) {
        await addMessage(tx, { chatId, role: 'notice', text: `line n${index}x` });
      }
    });

    const seen = new Set<unknown>();
    for (let cursor: string | null = ''; cursor !== null; ) {
      const page = await search(api, 'line', `&limit=100&cursor=${cursor}`);
      for (const { messageId } of page.items) expect(seen.size).toBeLessThan(seen.add(messageId).size);
      cursor = page.next;
    }
    expect(seen.size).toBe(500);

    const [hit] = (await search(api, 'n123x')).items;
    const page = await api.get(`chats/${chatId}/messages?order=newest&limit=26&cursor=${hit?.cursor}`);
    expect(page.items).toContainEqual(expect.objectContaining({ id: hit?.messageId, text: 'line n123x' }));
  });
});
