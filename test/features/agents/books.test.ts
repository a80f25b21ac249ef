import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeOnBoth } from '../../support/databases.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { HELPER, testServer } from '../../support/server.ts';

const path = 'agents/helper.book';
const fileAt = (at: string) => `books/file?${new URLSearchParams({ path: at })}`;

describeOnBoth('the history of a book', (newDatabase) => {
  test('a save is running when it is answered, and the version before can be read', async () => {
    const { api } = await testServer({ database: await newDatabase() });
    const { revision } = await api.get(fileAt(path));

    const saved = await api.ok('PUT', 'books/file', { path, revision, source: 'Helper\n\nGOAL Sing.\n' });
    expect(saved.agent).toMatchObject({ slug: 'helper', version: 2 });

    const first = await api.get('agents/helper/versions?limit=1');
    expect(first.items).toMatchObject([{ version: 2 }]);
    expect((await api.get(`agents/helper/versions?cursor=${first.next}`)).items).toMatchObject([
      { version: 1 },
    ]);
    expect((await api.get('agents/helper/versions/1')).source).toBe(HELPER[path]);
    expect((await api.call('GET', 'agents/helper/versions/99999999999')).status).toBe(400);
  });
});

test('saving over a file that changed or went is a conflict, and writes nothing', async () => {
  const { api, dir } = await testServer();
  const mine = { path, revision: (await api.get(fileAt(path))).revision, source: 'Helper\n\nGOAL Mine.\n' };

  writeFiles(dir, { [path]: 'Helper\n\nGOAL Theirs.\n' });
  for (const revision of [mine.revision, null]) {
    expect((await api.call('PUT', 'books/file', { ...mine, revision })).body.error.code).toBe('book_changed');
  }
  expect(readFileSync(join(dir, path), 'utf8')).toContain('Theirs');

  rmSync(join(dir, path));
  expect((await api.call('PUT', 'books/file', mine)).body.error.message).toContain('is gone');
  expect(readdirSync(join(dir, 'agents'))).toEqual([]);
});

test('a book saved on Windows keeps its line ends and mark', async () => {
  const { api, dir } = await testServer({ files: { [path]: '\uFEFFHelper\r\n\r\nGOAL Help.\r\n' } });
  const { source, revision } = await api.get(fileAt(path));
  expect(source).toBe(HELPER[path]);

  await api.ok('PUT', 'books/file', { path, revision, source: `${source}RULE Be brief.\n` });
  expect(readFileSync(join(dir, path), 'utf8')).toBe('\uFEFFHelper\r\n\r\nGOAL Help.\r\nRULE Be brief.\r\n');
});

test('a broken book with no agent is listed, checked unsaved, and mended', async () => {
  const broken = 'agents/team/new.book';
  const { api } = await testServer({ files: { ...HELPER, [broken]: 'Novice\n\nFROM {Helpr}\n' } });
  expect((await api.get('books')).items[1]).toMatchObject({
    path: broken,
    agent: null,
    diagnostics: [{ line: 3 }],
  });

  const source = 'Novice\n\nFROM {Helper}\nRULE Ask first.\n';
  expect(await api.post('books/check', { path: broken, source })).toEqual({
    diagnostics: [],
    prompt: expect.stringMatching(/Help\..*Ask first\./s),
  });
  expect((await api.call('GET', 'agents/novice')).status).toBe(404);

  const { revision } = await api.get(fileAt(broken));
  expect((await api.ok('PUT', 'books/file', { path: broken, source, revision })).agent.slug).toBe('novice');
});

test('every template gives an agent with no warning, and the handbook one is closed and read-only', async () => {
  const { api, core } = await testServer();
  for (const { id, summary } of (await api.get('books/templates')).items) {
    const book = await api.post('books', { name: `Žofie's $& ${id}`, template: id });
    expect(summary).not.toBe('');
    expect(book.agent.name).toBe(`Žofie's $& ${id}`);
    expect(book.diagnostics.filter(({ severity }: { severity: string }) => severity !== 'info')).toEqual([]);
  }

  expect(core.agents.require('zofie-s-handbook').definition).toMatchObject({
    isOpen: false,
    permissions: 'read-only',
    knowledge: [{ path: 'agents/zofie-s-handbook-documents' }],
  });
  for (const [name, code] of [
    ['HELPER', 'name_taken'],
    ['A\nPERMISSIONS full', 'invalid_name'],
    ['../', 'invalid_name'],
  ]) {
    expect((await api.call('POST', 'books', { name })).body.error.code).toBe(code);
  }
});

test('nothing outside agents/ is read or written, nor a book past the limit', async () => {
  const { api, dir } = await testServer();
  const outside = scratch({ 'secret.book': 'Secret' });
  symlinkSync(outside, join(dir, 'agents/linked'));

  const paths = [
    '.env',
    'agents/../x.book',
    `${outside}/secret.book`,
    'agents/x.sh',
    'agents/.git/x.book',
    'agents/a\0.book',
    'agents/linked/secret.book',
    'agents/helper.book/x.book',
  ];
  for (const at of paths) {
    expect((await api.call('GET', fileAt(at))).status, at).toBeOneOf([400, 403, 409]);
    expect(
      (await api.call('PUT', 'books/file', { path: at, source: 'X', revision: null })).status,
      at,
    ).toBeOneOf([400, 403, 409]);
    expect((await api.call('POST', 'books/check', { path: at, source: 'X' })).status, at).toBeOneOf([
      400, 403, 409,
    ]);
  }
  expect(existsSync(join(dir, 'x.book'))).toBe(false);

  const large = { path: 'agents/large.book', source: 'é'.repeat(600_000), revision: null };
  expect((await api.call('PUT', 'books/file', large)).status).toBe(413);
});
