import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { openSqliteFile } from '../src/db/sqlite-file.ts';
import { CHROMIUM } from '../test/support/chromium.ts';
import type { Bench } from './support/bench.ts';
import type { Client } from './support/client.ts';
import { elapsedMs, median, repeat } from './support/measure.ts';

/** Enough to fill the window. */
const SHORT = 20;
const LONG = 10_000;
const CHATS_PER_AGENT = 10;
const MESSAGES_PER_CHAT = 100;

export default async function (bench: Bench): Promise<void> {
  const agents = bench.isQuick ? 20 : 1000;
  const rounds = bench.isQuick ? 3 : 15;
  const books = Array.from({ length: agents }, (_, index) => [
    `agents/a${index}.book`,
    `Agent ${index}\n\nGOAL Help.\n`,
  ]);
  const dir = bench.folder(Object.fromEntries(books));
  const model = await bench.model();

  await (await bench.retinue(dir, model)).stop();
  fill(join(dir, '.retinue/retinue.sqlite'));
  const { client } = await bench.retinue(dir, model);

  const size = `${agents.toLocaleString('en-US')} agents, ${(agents * CHATS_PER_AGENT * MESSAGES_PER_CHAT).toLocaleString('en-US')} messages`;
  const timeOf = async (path: string): Promise<number> =>
    median(await repeat(rounds, () => elapsedMs(() => client.call('GET', `/api/v1/${path}`))));

  const indexingMs = await elapsedMs(async () => {
    while (!(await client.call<{ isComplete: boolean }>('GET', '/api/v1/search?q=x')).isComplete);
  });
  bench.report('Building the index of chats anew, as after a restore', indexingMs / 1000, 's');

  bench.report(`Overview (${size})`, await timeOf('overview?limit=1000'), 'ms');
  bench.report('Inbox, with nothing ever read', await timeOf('inbox'), 'ms');
  await inBrowser(bench, client, rounds);

  bench.report('Search for a rare word', await timeOf('search?q=n9999'), 'ms');
  bench.report('Search for a word in every message', await timeOf('search?q=message'), 'ms');
}

async function inBrowser(bench: Bench, client: Client, rounds: number): Promise<void> {
  const browser = await chromium.launch({ executablePath: CHROMIUM.path });
  bench.defer(() => browser.close());
  const page = await browser.newPage({ baseURL: client.url, bypassCSP: true });
  await page.goto((await client.call<{ url: string }>('POST', '/api/v1/sign-in-links', {})).url);
  await page.waitForURL('/');

  // By the page's own clock, from the start of the navigation to the frame that has the element.
  async function openMs(path: string, selector: string): Promise<number> {
    await page.goto(path, { waitUntil: 'commit' });
    const found = await page.waitForFunction(`document.querySelector('${selector}') && performance.now()`);
    return Number(await found.jsonValue());
  }

  const pairs = await repeat(rounds, async () => ({
    short: await openMs('/chats/short', 'article .prose'),
    long: await openMs('/chats/long', 'article .prose'),
  }));
  const shortMs = median(pairs.map(({ short }) => short));
  const longMs = median(pairs.map(({ long }) => long));

  bench.report(
    'Loading Home in Chromium',
    median(await repeat(rounds, () => openMs('/', 'main li time'))),
    'ms',
  );
  bench.report(`Loading a chat of ${SHORT} messages`, shortMs, 'ms');
  bench.report(`Loading a chat of ${LONG.toLocaleString('en-US')} messages`, longMs, 'ms');
  bench.report('The long chat against the short', longMs / shortMs, '×', { atMost: 1.5 });
  await browser.close();
}

/** Writes history straight into the file: through the queue, it would take many minutes. Each agent's first chat is its goal chat. */
function fill(path: string): void {
  const file = openSqliteFile(path);
  const now = Date.now();

  file.exec(`
    begin;
    create temp table numbers as
      with recursive counter (n) as (select 1 union all select n + 1 from counter where n < ${LONG}) select n from counter;
    create index numbers_in_order on numbers (n);

    insert into chats (id, "agentId", kind, title, "lastEventId", "readEventId", "createdAt", "updatedAt")
      select id || '-' || n, id, iif(n = 1, 'goal', 'user'), 'Chat ' || n, ${MESSAGES_PER_CHAT}, 0, ${now}, ${now} - n
        from agents, numbers where n <= ${CHATS_PER_AGENT}
      union all
      select column1, (select min(id) from agents), 'user', column1, column2, 0, ${now}, ${now}
        from (values ('short', ${SHORT}), ('long', ${LONG}));

    insert into messages ("chatId", seq, position, id, role, text, "turnId", "createdAt")
      select id, n, n - 1 + n % 2, id || '-m' || n, iif(n % 2, 'user', 'agent'),
        'This is message n' || n || ', with **some** Markdown and \`code\` in it, as a short reply would have.',
        id || '-t' || (n - 1 + n % 2), ${now}
      from chats cross join numbers where n <= "lastEventId";

    insert into turns (id, "chatId", "agentId", "messageId", "messageSeq", position, source, lane, state,
        "isAside", "isSuspect", "isQuiet", attempts, fence, "createdAt", "endedAt")
      select "turnId", "chatId", "agentId", messages.id, seq, position,
        iif(kind = 'goal', 'wake-up', 'person'), iif(kind = 'goal', 'unattended', 'person'), 'answered', 0, 0, 0, 1, 1, ${now}, ${now}
      from messages join chats on chats.id = "chatId" where role = 'user';
    commit;
  `);
  file.close();
}
