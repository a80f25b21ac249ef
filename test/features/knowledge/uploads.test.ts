import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { refresh } from '../../../src/features/knowledge/refresh.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { filler, pdfOf } from '../../support/documents.ts';
import { addPerson } from '../../support/people.ts';
import { testServer } from '../../support/server.ts';

const KNOWLEDGE = '/api/v1/agents/helper/knowledge';

describeOnBoth('uploads', (newDatabase) => {
  test('join the book, are only ever downloads, and are read by whoever may see the agent', async () => {
    const { api, dir } = await testServer({
      database: await newDatabase(),
      files: {
        'agents/helper.book': 'Helper\nPEOPLE dana\nKNOWLEDGE ../notes\n\nCLOSED\n',
        'notes/a.md': 'Kept.',
      },
    });
    const [dana, eli] = [await addPerson(api, 'dana'), await addPerson(api, 'eli')];
    const upload = async (name: string, body: string, as = api) =>
      (await as.fetch(`${KNOWLEDGE}/documents?name=${encodeURIComponent(name)}`, { method: 'POST', body }))
        .status;

    const page = `<script>alert(1)</script><pre>${filler(300)}\n\nThe boiler code is 4711.\n\n${filler(300)}</pre>`;
    expect(await upload('page.html', page)).toBe(201);
    expect(await upload('page.html', 'Other')).toBe(409);
    expect(await upload('mine.md', 'x', dana)).toBe(403);
    for (const name of ['../up.md', 'new.book', '.env', 'photo.png'])
      expect(await upload(name, 'x')).toBe(400);

    expect(readFileSync(join(dir, 'agents/helper.book'), 'utf8')).toMatch(
      /\nKNOWLEDGE .\/helper-documents\n\nCLOSED\n$/,
    );
    await expect
      .poll(async () => (await api.get(`${KNOWLEDGE}/documents`)).items)
      .toMatchObject([
        { name: 'notes/a.md', state: 'ready', isEditable: false },
        { name: 'helper-documents/page.html', state: 'ready', isEditable: true },
      ]);
    expect((await api.call('DELETE', `${KNOWLEDGE}/documents?source=notes&name=notes/a.md`)).status).toBe(
      409,
    );

    const { passages } = await dana.get(`${KNOWLEDGE}/text?name=page.html&near=boiler`);
    expect(passages).toContainEqual({ isSought: true, text: expect.stringContaining('4711') });

    const file = await dana.fetch(`${KNOWLEDGE}/file?name=page.html`);
    expect(await file.text()).toBe(page);
    expect(Object.fromEntries(file.headers)).toMatchObject({
      'content-type': 'application/octet-stream',
      'content-disposition': expect.stringMatching(/^attachment/),
      'content-security-policy': expect.stringContaining('sandbox'),
    });

    for (const path of ['text?name=page.html', 'file?name=page.html', 'search?q=boiler']) {
      expect((await eli.call('GET', `${KNOWLEDGE}/${path}`)).status).toBe(404);
    }
    expect((await dana.call('GET', `${KNOWLEDGE}/file?name=../helper.book`)).status).toBe(404);
  });
});

test('unreadable files are named to the editor, the doctor and the agent, which gets them as they are', async () => {
  const source = 'Helper\nKNOWLEDGE ./docs';
  const server = await testServer({
    files: {
      'agents/helper.book': source,
      'agents/docs/good.md': 'Fine.',
      'agents/docs/old.doc': 'x',
      'agents/docs/scan.pdf': await pdfOf(''),
    },
  });
  const { api } = server;
  const named = expect.stringMatching(/old\.doc: .*scan\.pdf: /);

  await expect
    .poll(() => api.post('books/check', { path: 'agents/helper.book', source }))
    .toMatchObject({ diagnostics: [{ severity: 'warning', line: 2, message: named }] });
  expect((await api.get('doctor')).items).toContainEqual({
    name: 'Knowledge',
    status: 'warning',
    message: named,
  });

  await api.ask(await api.newChat(), 'Hello');
  expect(JSON.stringify((await server.model.request(0)).body.messages)).toEqual(named);
  expect(existsSync(join(server.workspace(), 'knowledge/docs/scan.pdf'))).toBe(true);
});

test('a large file that has just been read waits before it is read again', async () => {
  const { core, dir } = await testServer({ files: { 'log.txt': `${'-'.repeat(99)}\n`.repeat(50_000) } });
  const round = () =>
    refresh(
      core.db,
      { kind: 'path', path: 'log.txt' },
      { projectDir: dir, signal: new AbortController().signal },
    );

  expect(await round()).toMatchObject({ type: 'changed' });
  appendFileSync(join(dir, 'log.txt'), 'One more line.\n');
  expect(await round()).toMatchObject({ type: 'unchanged', dueInMs: expect.any(Number) });
});
