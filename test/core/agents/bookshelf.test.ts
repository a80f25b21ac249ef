import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MINUTE_MS } from '../../../src/base/clock.ts';
import { ManualClock } from '../../support/clock.ts';
import { site } from '../../support/documents.ts';
import { writeFiles } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';

async function shelf(files?: Record<string, string>) {
  const server = await testServer({ files });
  const agents = async () => (await server.api.get('agents')).items;
  return { ...server, agents, file: (name: string) => join(server.dir, 'agents', name) };
}

test('an edit saved by renaming reaches the next turn', async () => {
  const { api, model, agents, file } = await shelf();
  const chat = await api.newChat();
  await api.ask(chat, 'one');

  writeFileSync(file('.helper.book.tmp'), 'Helper\nRULE Speak in rhymes.');
  renameSync(file('.helper.book.tmp'), file('helper.book'));
  await expect.poll(agents).toMatchObject([{ book: { version: 2 } }]);

  await api.ask(chat, 'two');
  expect(model.requests.map(({ system }) => system.includes('Speak in rhymes.'))).toEqual([false, true]);
});

test('a broken edit keeps the last good version, through a restart, and shows its error', async () => {
  const { api, model, agents, write, restart } = await shelf({
    'agents/helper.book': 'Helper\nRULE Be kind.',
  });
  await write({ 'agents/helper.book': 'Helper\nRULE Be cruel.\nHARNESS claud-code', 'agents/new.book': '' });
  await restart();

  expect(await agents()).toMatchObject([
    { book: { version: 1, diagnostics: [{ severity: 'error', line: 3 }] } },
  ]);
  expect((await api.get('server')).brokenBooks).toMatchObject([
    { path: 'agents/helper.book' },
    { path: 'agents/new.book' },
  ]);
  await api.ask(await api.newChat(), 'hello');
  expect(model.requests[0]?.system).toContain('Be kind.');
});

test('an agent keeps its id when its file moves into a new folder, and when its name changes', async () => {
  const { agents, dir, file } = await shelf();
  const [{ id }] = await agents();

  writeFiles(dir, { 'agents/team/.keep': '' });
  renameSync(file('helper.book'), file('team/moved.book'));
  await expect.poll(agents).toMatchObject([{ id, book: { path: 'agents/team/moved.book' } }]);

  writeFileSync(file('team/moved.book'), 'Aide\nGOAL Help.');
  await expect.poll(agents).toMatchObject([{ id, slug: 'aide' }]);
});

test('META ID gives a new agent its id, and does not cost an old one its chats', async () => {
  const { agents, write } = await shelf();
  const [{ id }] = await agents();
  await write({ 'agents/helper.book': 'Helper\nMETA ID late', 'agents/other.book': 'Other\nMETA ID early' });

  expect(await agents()).toMatchObject([
    { id, book: { diagnostics: [{ severity: 'warning' }] } },
    { id: 'early' },
  ]);
});

test('removing agents/ archives its agents and suspends their turns, and putting it back restores both', async () => {
  const { api, agents, dir } = await shelf();
  const [{ id }] = await agents();
  const chat = await api.newChat();

  rmSync(join(dir, 'agents'), { recursive: true });
  await expect.poll(agents).toEqual([]);
  const turn = await api.send(chat, 'hello');
  expect(await api.turn(turn)).toMatchObject({ state: 'queued', waitingFor: { kind: 'archived' } });

  writeFiles(dir, { 'agents/helper.book': 'Helper\n\nGOAL Help.\n' });
  expect(await api.ended(turn)).toMatchObject({ state: 'answered' });
  expect(await agents()).toMatchObject([{ id, book: { version: 1 } }]);
});

test('a book whose parent could not be fetched at the start is read again by itself', async () => {
  let status = 503;
  const url = await site((_, response) => response.writeHead(status).end('Parent\nRULE Be kind.'));
  const clock = new ManualClock();
  const server = await testServer({
    clock,
    files: { 'agents/child.book': `Child\nFROM ${url}/parent.book` },
  });
  await server.core.bookshelf.refresh();
  expect((await server.api.get('agents')).items).toEqual([]);

  status = 200;
  clock.advance(MINUTE_MS);
  await expect.poll(async () => (await server.api.get('agents')).items).toMatchObject([{ name: 'Child' }]);
});

test('a book that Notepad saved as text is pointed out', async () => {
  const { api } = await shelf({ 'agents/helper.book.txt': 'Helper\nGOAL Help.' });

  expect((await api.get('server')).brokenBooks).toMatchObject([
    {
      path: 'agents/helper.book.txt',
      diagnostics: [{ message: expect.stringContaining('Take off the ".txt"') }],
    },
  ]);
});
