import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { listFiles } from '../../../src/features/knowledge/files.ts';
import { search } from '../../../src/features/knowledge/search.ts';
import { idOf } from '../../../src/features/knowledge/source.ts';
import { describeOnBoth, describeOnPostgres } from '../../support/databases.ts';
import { docxOf, filler, pdfOf, site } from '../../support/documents.ts';
import { callTool } from '../../support/model.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { type Setup, testServer } from '../../support/server.ts';

const helperWith = (...sources: string[]) => ({
  'agents/helper.book': `Helper\nKNOWLEDGE\n${sources.join('\n')}`,
});

async function serverWith(setup: Setup) {
  const server = await testServer(setup);
  const sources = async () => (await server.api.get('agents/helper/knowledge')).items;

  return Object.assign(server, {
    sources,
    indexed: () => expect.poll(sources).not.toContainEqual(expect.objectContaining({ state: 'indexing' })),
    find(query: string, slug = 'helper') {
      const { db, agents } = server.core;
      return search(db, agents.require(slug).definition.knowledge.map(idOf), query, 5);
    },
    /** What the model is sent for a message in a new chat. */
    async sent(text: string) {
      await server.api.ask(await server.api.newChat(), text);
      return JSON.stringify(server.model.requests.at(-1)?.body.messages);
    },
  });
}

describeOnBoth('knowledge', (newDatabase) => {
  test("a grandparent's rule, and a fact found by search in its PDF, arrive at the model", async () => {
    const server = await serverWith({
      database: await newDatabase(),
      files: {
        'agents/helper.book': 'Helper\nFROM {Parent}',
        'agents/parent.book': 'Parent\nFROM {Grandparent}',
        'agents/old/grandparent.book': 'Grandparent\nRULE Never guess.\nKNOWLEDGE manual.pdf',
        'agents/old/manual.pdf': await pdfOf(filler(55), filler(55), 'The boiler room code is 4711.'),
      },
      script: ({ toolResults }) => toolResults[0] ?? callTool('knowledge_search', { query: 'BOILER' }),
    });
    await server.indexed();

    const reply = await server.api.ask(await server.api.newChat(), 'Hello');
    const { system } = await server.model.request(0);

    expect(system).toContain('Never guess.');
    expect(system).not.toContain('4711');
    expect(reply.text).toBe('[Source: manual.pdf, page 3]\nThe boiler room code is 4711.');
  });

  test("search ignores case, diacritics and endings, ranks rare words first, and keeps to the agent's sources", async () => {
    const server = await serverWith({
      database: await newDatabase(),
      files: {
        ...helperWith('docs/'),
        'agents/docs/filler.md': filler(10_000),
        'agents/docs/cs.md': 'Výpovědní lhůta smlouvy je tři měsíce.',
        'agents/docs/en.docx': docxOf('Our refund policy lasts 30 days.'),
        'agents/docs/ja.txt': '東京の事務所は九時に開きます。',
        'agents/other.book': 'Other\nKNOWLEDGE secret.md',
        'agents/secret.md': 'The vault holds zirconium.',
      },
    });
    await server.indexed();
    const best = async (query: string) => (await server.find(query))[0]?.source;

    expect(await best('VYPOVEDNI')).toBe('docs/cs.md');
    expect(await best('smlouva'.normalize('NFD'))).toBe('docs/cs.md');
    expect(await best('What should the staff say to all the guests about refunds?')).toBe('docs/en.docx');
    expect(await best('事務所')).toBe('docs/ja.txt');
    expect(await best('kind staff')).toBe('docs/filler.md');
    expect(await best(`"policies" NEAR( * ' & | ! :* \\ \0 --`)).toBe('docs/en.docx');
    expect(await server.find('?!')).toEqual([]);

    await expect.poll(() => server.find('zirconium', 'other')).toHaveLength(1);
    expect(await server.find('zirconium')).toEqual([]);
  });

  test('files are indexed again as they change, come and go, and a source that no book names is removed', async () => {
    const server = await serverWith({
      database: await newDatabase(),
      files: {
        ...helperWith('docs'),
        'agents/docs/a.md': 'apples',
        'agents/docs/b.md': `bananas\n${filler(5000)}`,
      },
    });
    await server.indexed();

    writeFiles(server.dir, { 'agents/docs/.a.swp': 'apricots', 'agents/docs/new/c.md': 'cherries' });
    renameSync(join(server.dir, 'agents/docs/.a.swp'), join(server.dir, 'agents/docs/a.md'));
    rmSync(join(server.dir, 'agents/docs/b.md'));

    const found = async () =>
      (await server.find('apples apricots bananas cherries')).map(({ text }) => text).sort();
    await expect.poll(found).toEqual(['apricots', 'cherries']);
    await expect
      .poll(server.sources)
      .toEqual([{ source: 'agents/docs', state: 'ready', files: 2, indexedFiles: 2, error: null }]);

    await server.write(helperWith('Nothing but prose.'));
    const { sql } = server.core.db;
    await expect.poll(() => sql.selectFrom('knowledgeSources').select('id').execute()).toEqual([]);
    expect(await sql.selectFrom('knowledgePassages').select('id').execute()).toEqual([]);
  });

  test('indexing that a stop cut short is finished by the next start, with nothing twice', async () => {
    const files = { ...helperWith('big.md'), 'agents/big.md': `quince\n${filler(30_000)}` };
    const server = await serverWith({ database: await newDatabase(), files });
    await server.restart();
    await server.indexed();

    expect(await server.find('quince')).toHaveLength(1);
    expect(await server.core.db.sql.selectFrom('knowledgeDocuments').select('isLive').execute()).toEqual([
      { isLive: 1 },
    ]);
  });
});

describeOnPostgres('knowledge on two nodes', (postgres) => {
  test('is indexed once', async () => {
    const database = await postgres().createDatabase();
    const server = await serverWith({ database });
    await testServer({ dir: server.dir, database, role: 'worker' });

    await server.write({ ...helperWith('big.md'), 'agents/big.md': `quince\n${filler(10_000)}` });
    await server.indexed();

    expect(await server.find('quince')).toHaveLength(1);
  });
});

test('small knowledge is in the instructions, and passages of the rest go with the message', async () => {
  const server = await serverWith({
    files: {
      'agents/helper.book':
        'Helper\nMODEL tiny context=8192 tools=off\nKNOWLEDGE We open at nine.\nsmall.md\nbig.md',
      'agents/small.md': 'The cat is called Mikeš.',
      'agents/big.md': `${filler()}\n\nParking costs four crowns.`,
    },
  });
  await server.indexed();

  expect(await server.sent('Hello')).toMatch(/We open at nine.*The cat is called Mikeš/);
  expect(await server.sent('Hello')).not.toContain('crowns');
  expect(await server.sent('How much is parking?')).toMatch(/\[Source: big.md\].*Parking costs four crowns/);
});

test('the workspace gets read-only copies, which follow their sources', async () => {
  const server = await serverWith({
    files: {
      ...helperWith('docs'),
      'agents/docs/a.md': 'apples',
      'agents/docs/b.pdf': await pdfOf('bananas'),
    },
  });
  await server.indexed();
  await server.sent('Hello');
  const folder = join(server.workspace(), 'knowledge/docs');

  expect(readdirSync(folder)).toEqual(['a.md', 'b.pdf', 'b.pdf.txt']);
  expect(readFileSync(join(folder, 'b.pdf.txt'), 'utf8')).toBe('bananas');
  expect(statSync(join(folder, 'a.md')).mode & 0o222).toBe(0);

  writeFiles(folder, { 'mine.md': "the agent's own" });
  writeFiles(server.dir, { 'agents/docs/a.md': 'apricots' });
  rmSync(join(server.dir, 'agents/docs/b.pdf'));
  await expect.poll(() => server.find('apricots')).toHaveLength(1);
  await expect.poll(server.sources).toMatchObject([{ state: 'ready', files: 1 }]);
  await server.sent('Hello');

  expect(readdirSync(folder)).toEqual(['a.md', 'mine.md']);
  expect(readFileSync(join(folder, 'a.md'), 'utf8')).toBe('apricots');
});

test('no link leads the copies out of the workspace, nor the index out of a folder', async () => {
  const outside = scratch({ 'private.md': 'dummy secret' });
  const dir = scratch({
    ...helperWith('docs'),
    'agents/docs/a.md': 'apples',
    'agents/docs/.env': 'dummy secret',
  });
  symlinkSync(join(outside, 'private.md'), join(dir, 'agents/docs/link.md'));

  const server = await serverWith({ dir });
  mkdirSync(server.workspace(), { recursive: true });
  symlinkSync(outside, join(server.workspace(), 'knowledge'));
  await server.indexed();

  expect(await server.sent('Hello')).toContain('apples');
  expect(await server.find('secret')).toEqual([]);
  expect(readdirSync(outside)).toEqual(['private.md']);

  // Copies that could not be made are made at the next turn.
  const copies = join(server.workspace(), 'knowledge');
  rmSync(copies);
  mkdirSync(copies);
  await server.sent('Again');
  expect(readFileSync(join(copies, 'docs/a.md'), 'utf8')).toBe('apples');
});

test('a source that fails or hangs is shown on the agent, and blocks no chat', async () => {
  const url = await site(({ url }, response) => {
    if (url === '/page') {
      response.setHeader('content-type', 'text/html').end('<p>The ferry leaves at noon.</p>');
    }
    if (url === '/gone') response.writeHead(404).end();
  });
  const server = await serverWith({
    files: {
      ...helperWith(
        `${url.replace('//', '//me:dummy@')}/page`,
        `${url}/gone`,
        `${url}/hangs`,
        'later.md',
        'docs/',
      ),
      'agents/docs/good.md': 'good',
      'agents/docs/bad.pdf': 'bad',
      'agents/docs/logo.png': Uint8Array.from([0, 1]),
    },
  });

  await expect.poll(server.sources).toMatchObject([
    { source: `${url}/page`, state: 'ready', error: null },
    { state: 'failed', error: expect.stringContaining('404') },
    { state: 'indexing' },
    { state: 'failed', error: expect.stringContaining('does not exist') },
    {
      state: 'ready',
      files: 2,
      indexedFiles: 1,
      error: expect.stringContaining('docs/bad.pdf: It is no readable PDF'),
    },
  ]);
  const sent = await server.sent('Hello');

  expect(sent).toContain('The ferry leaves at noon.');
  expect(sent).toContain('agents/later.md cannot be read');
  expect(sent).not.toContain('dummy');

  writeFiles(server.dir, { 'agents/later.md': 'Here at last.' });
  await expect.poll(async () => (await server.sources())[3]).toMatchObject({ state: 'ready', error: null });
});

test('a site that is down keeps its last text', async () => {
  let status = 200;
  const url = await site((_, response) => response.writeHead(status).end('The ferry leaves at noon.'));
  const server = await serverWith({ files: helperWith(url) });
  await server.indexed();

  status = 503;
  await server.restart();

  await expect.poll(server.sources).toMatchObject([{ state: 'failed', indexedFiles: 1 }]);
  expect(await server.sent('Hello')).toContain('The ferry leaves at noon.');
});

test('a parent is fetched by URL, and editing a local one updates its child', async () => {
  const url = await site((_, response) => response.end('Far\nRULE From afar.'));
  const parent = (rule: string) => ({ 'agents/parent.book': `Parent\nFROM ${url}/far.book\nRULE ${rule}` });
  const server = await serverWith({
    files: { 'agents/helper.book': 'Helper\nFROM {Parent}', ...parent('Old.') },
  });

  await server.write(parent('New.'));

  expect(await server.sent('Hello')).toContain('From afar.\\n\\nNew.');
});

test('an agent with no sources gets no tool and no folder', async () => {
  const server = await serverWith({});
  await server.sent('Hello');

  expect(JSON.stringify(server.model.requests[0]?.body)).not.toContain('knowledge_search');
  expect(existsSync(join(server.workspace(), 'knowledge'))).toBe(false);
  expect(await server.sources()).toEqual([]);
});

test('a folder or file that may not be read costs only itself, in the index and in the workspace', async () => {
  // Root may read anything.
  if (process.geteuid?.() === 0) {
    process.seteuid?.('nobody');
    onTestFinished(() => process.seteuid?.(0));
  }
  const dir = scratch({
    ...helperWith('docs'),
    'agents/docs/a.md': 'apples',
    'agents/docs/z.md': 'zucchini',
  });
  const closed = join(dir, 'agents/docs/lost+found');
  mkdirSync(closed, { mode: 0 });
  onTestFinished(() => chmodSync(closed, 0o700));
  chmodSync(join(dir, 'agents/docs/a.md'), 0);

  const server = await serverWith({ dir, isFirstStart: true });
  await server.indexed();
  const documents = 'agents/helper/knowledge/documents';
  const error = expect.stringContaining('Permission is denied');

  expect(await server.sources()).toMatchObject([{ state: 'ready', files: 3, indexedFiles: 1 }]);
  expect((await server.api.get(documents)).items).toMatchObject([
    { name: 'docs/a.md', state: 'failed', error },
    { name: 'docs/lost+found', state: 'failed', error, size: null, isEditable: false },
    { name: 'docs/z.md', state: 'ready' },
  ]);

  await server.sent('Hello');
  expect(readdirSync(join(server.workspace(), 'knowledge/docs'))).toEqual(['z.md']);
  expect(JSON.stringify(server.logs)).not.toMatch(/could not be copied|cannot be watched/);

  chmodSync(closed, 0o700);
  await expect.poll(server.sources).toMatchObject([{ files: 2 }]);
});

test('a folder that vanishes while its source is listed is passed over', async () => {
  const dir = scratch({ 'docs/a/x.md': 'x', 'docs/b/x.md': 'x' });
  const files = await listFiles(dir, { kind: 'path', path: 'docs' }, (folder) => {
    if (dirname(folder) !== join(dir, 'docs')) return;
    rmSync(join(dir, 'docs', folder.endsWith('a') ? 'b' : 'a'), { recursive: true, force: true });
  });

  expect(files).toHaveLength(1);
});

test('a copy that cannot be written stops no other', async () => {
  const server = await serverWith({
    files: { ...helperWith('docs'), 'agents/docs/a/x.md': 'x', 'agents/docs/z.md': 'zucchini' },
  });
  const folder = join(server.workspace(), 'knowledge/docs');
  writeFiles(folder, { a: 'In the way.' });
  await server.indexed();
  await server.sent('Hello');

  expect(readFileSync(join(folder, 'z.md'), 'utf8')).toBe('zucchini');
});

test("only the copies are ever removed from knowledge/, and none of the agent's own files", async () => {
  const server = await serverWith({
    files: { ...helperWith('docs'), 'agents/docs/old/a.md': 'apples', 'agents/docs/b.md': 'bananas' },
  });
  const folder = join(server.workspace(), 'knowledge');
  writeFiles(folder, { 'docs/b.md': 'Mine.', '.git/objects/ab': 'Mine.' });
  chmodSync(join(folder, '.git/objects/ab'), 0o444);
  await server.indexed();
  await server.sent('Hello');
  copyFileSync(join(folder, 'docs/old/a.md'), join(folder, 'kept.md'));

  await server.write({ 'agents/helper.book': 'Helper\nGOAL Help.' });
  await server.restart();
  await server.sent('Hello');

  expect(readdirSync(folder, { recursive: true }).sort()).toEqual([
    ...['.git', '.git/objects', '.git/objects/ab'],
    ...['docs', 'docs/b.md', 'kept.md'],
  ]);
  expect(readFileSync(join(folder, 'docs/b.md'), 'utf8')).toBe('Mine.');
});

test('sources of one name are told apart by their folders, wherever they are named', async () => {
  const server = await serverWith({
    files: {
      ...helperWith('./2024/prices.md', './2025/prices.md', './hr/docs/', './it/docs'),
      'agents/2024/prices.md': 'Tea costs 3.',
      'agents/2025/prices.md': 'Tea costs 4.',
      'agents/hr/docs/rules.md': 'Rest.',
      'agents/it/docs/rules.md': `Reboot.\n\n${filler()}`,
    },
  });
  await server.indexed();
  const { api } = server;
  const base = '/api/v1/agents/helper/knowledge';

  expect(await server.sent('Hello')).toMatch(
    /Document: 2024\/prices.md.*Document: 2025\/prices.md.*- it\/docs/,
  );
  expect((await api.get(`${base}/search?q=reboot`)).items).toMatchObject([{ source: 'it/docs/rules.md' }]);
  expect((await api.get(`${base}/text?name=2025/prices.md`)).passages).toMatchObject([
    { text: 'Tea costs 4.' },
  ]);
  expect(await (await api.fetch(`${base}/file?name=hr/docs/rules.md`)).text()).toBe('Rest.');
  expect(readFileSync(join(server.workspace(), 'knowledge/2025/prices.md'), 'utf8')).toBe('Tea costs 4.');
  expect(await (await api.fetch(`${base}/text?name=prices.md`)).text()).toContain(
    '2024/prices.md, 2025/prices.md',
  );

  const remove = async (source: string, name: string) =>
    (await api.call('DELETE', `${base}/documents?${new URLSearchParams({ source, name })}`)).status;
  expect(await remove('agents/2024/prices.md', '2024/prices.md')).toBe(409);
  expect(await remove('agents/it/docs', 'it/docs/rules.md')).toBe(204);
});

test("a page's links start from where it was found, without the password", async () => {
  const url = await site(({ url }, response) => {
    if (url === '/faq') response.writeHead(302, { location: '/help/faq' }).end();
    else response.setHeader('content-type', 'text/html').end('<a href="ferry">Ferry</a>');
  });
  const server = await serverWith({ files: helperWith(`${url.replace('//', '//me:dummy@')}/faq`) });
  await server.indexed();

  expect(await server.find('ferry')).toMatchObject([{ text: `[Ferry](${url}/help/ferry)` }]);
});
