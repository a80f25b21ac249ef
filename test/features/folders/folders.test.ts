import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SECOND_MS } from '../../../src/base/clock.ts';
import { readTranscript } from '../../../src/book/transcript.ts';
import { ManualClock } from '../../support/clock.ts';
import { never, typed } from '../../support/cue.ts';
import { describeOnBoth, describeOnPostgres } from '../../support/databases.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { HELPER, type Setup, testServer } from '../../support/server.ts';
import { OUTAGE, turnsOf } from '../../support/unattended.ts';

const ASK = 'MESSAGE @User\nHello\n';

async function withFolders(setup: Setup = {}) {
  const clock = new ManualClock();
  const server = await testServer({ clock, script: (request) => `You said: ${typed(request)}`, ...setup });
  const path = (name: string) => join(server.workspace(), 'messages', name);
  const list = (folder: string) => (existsSync(path(folder)) ? readdirSync(path(folder)) : []);

  /** Lets time pass, a little at each look, until the value is as expected. */
  const inTime = <Value>(read: () => Value) =>
    expect.poll(() => {
      clock.advance(SECOND_MS / 2);
      return read();
    });

  return {
    server,
    api: server.api,
    model: server.model,
    path,
    list,
    inTime,
    drop: (files: Record<string, string | Uint8Array>) => writeFiles(path('queued'), files),
    read: (name: string) => readFileSync(path(name), 'utf8'),
    emptied: () => inTime(() => list('queued')).toEqual([]),
  };
}

describeOnBoth('A dropped transcript', (newDatabase) => {
  test('is answered into finished/, with its history, beside a report', async () => {
    const { api, model, drop, read, list, emptied } = await withFolders({ database: await newDatabase() });
    const transcript =
      'MESSAGE @User\nI am Ada.\n\nMESSAGE @Agent\nHello, Ada.\n\nMESSAGE @User\nWho am I?\n';
    drop({ 'who.book': transcript });
    await emptied();

    expect(list('finished')).toEqual(['who.book', 'who.book.report.json']);
    expect(read('finished/who.book')).toBe(`${transcript}\nMESSAGE @Agent\nYou said: Who am I?\n`);
    expect(JSON.parse(read('finished/who.book.report.json'))).toEqual({
      version: 1,
      runnerName: 'api',
      modelName: 'mock',
      usage: { inputTokens: 10, outputTokens: 5, costUsd: 0 },
      executionTiming: { startedAt: expect.any(String), finishedAt: expect.any(String) },
    });
    expect(JSON.stringify((await model.request(0)).body.messages)).toMatch(/I am Ada.*Hello, Ada/);
    expect(await turnsOf(api)).toMatchObject([{ source: 'file' }]);
  });

  test('is one turn across a restart, and another when it is dropped again', async () => {
    const { server, api, model, drop, inTime, emptied } = await withFolders({
      database: await newDatabase(),
      script: never,
    });
    drop({ 'a.book': ASK });
    await inTime(() => model.requests).toHaveLength(1);

    model.script = () => 'OK';
    await server.restart();
    await emptied();
    expect(await turnsOf(api)).toMatchObject([{ state: 'answered' }]);

    await inTime(() => server.core.db.sql.selectFrom('droppedFiles').selectAll().execute()).toEqual([]);
    drop({ 'a.book': ASK });
    await emptied();
    expect(await turnsOf(api)).toHaveLength(2);
  });
});

describeOnPostgres('Two servers on one folder', (postgres) => {
  test('answer each file once', async () => {
    const database = await postgres().createDatabase();
    const first = await testServer({ database });
    const folder = join(first.workspace(), 'messages');
    writeFiles(join(folder, 'queued'), Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`${n}.book`, ASK])));
    await Promise.all([first.restart(), testServer({ database, dir: first.dir })]);

    await expect.poll(() => readdirSync(join(folder, 'queued'))).toEqual([]);
    expect(await turnsOf(first.api)).toHaveLength(6);
  });
});

test('an answer that could not be written is written later, with no second model call', async () => {
  const { server, model, drop, path, read, inTime, emptied } = await withFolders();
  const outside = scratch();
  drop({ 'a.book': ASK });
  symlinkSync(outside, path('finished'));
  await inTime(() => JSON.stringify(server.logs)).toContain('symbolic link');

  await server.stop();
  rmSync(path('finished'));
  await server.start();
  await emptied();
  expect(read('finished/a.book')).toContain('You said: Hello');
  expect(model.requests).toHaveLength(1);
  expect(readdirSync(outside)).toEqual([]);
});

test('a file is left alone while it grows', async () => {
  const { model, drop, path, inTime, emptied } = await withFolders();
  drop({ 'slow.book': ASK, 'quick.book': ASK });

  await inTime(() => {
    appendFileSync(path('queued/slow.book'), 'more\n');
    return existsSync(path('finished/quick.book'));
  }).toBe(true);
  appendFileSync(path('queued/slow.book'), 'The end.\n');
  await emptied();
  expect(model.requests.map(typed)).toEqual(['Hello', expect.stringMatching(/more\nThe end\.$/)]);
});

test('a writer that paused for long gets the answer to its whole file', async () => {
  const { api, model, drop, path, read, inTime, emptied } = await withFolders({
    script: (request) => (typed(request).includes('rest') ? 'Whole' : never()),
  });
  drop({ 'a.book': ASK });
  await inTime(() => model.requests).toHaveLength(1);

  appendFileSync(path('queued/a.book'), 'and the rest\n');
  await emptied();
  expect(read('finished/a.book')).toBe(`${ASK}and the rest\n\nMESSAGE @Agent\nWhole\n`);
  expect(await turnsOf(api)).toMatchObject([{ state: 'answered' }, { error: { code: 'file_changed' } }]);
});

test('files as people save them get the same answer', async () => {
  const { drop, read, list, inTime } = await withFolders();
  const text = 'MESSAGE @User\nPříliš\nžluťoučký\n';
  const saved = {
    'bom.book': `\uFEFF${text}`,
    'windows.BOOK': text.replaceAll('\n', '\r\n'),
    'wide.book': Buffer.from(`\uFEFF${text}`, 'utf16le'),
    'no end.book': `\n${text.trim().replace('MESSAGE @User', 'message @user ')}`,
  };
  drop({ ...saved, '.a.book.swp': 'x', '._a.book': 'x', 'a.book.part': ASK });
  await inTime(() => list('queued')).toEqual(['._a.book', '.a.book.swp', 'a.book.part']);

  for (const name of Object.keys(saved)) {
    expect(readTranscript(read(`finished/${name}`)).at(-1)).toEqual({
      speaker: 'Agent',
      text: 'You said: Příliš\nžluťoučký',
    });
  }
});

test('what cannot be answered goes to failed/ with the reason, and nothing of it is lost', async () => {
  const { model, drop, path, read, emptied } = await withFolders({ script: () => OUTAGE, maxAttempts: 1 });
  const secret = join(scratch({ 'secret.book': 'MESSAGE @User\nSECRET\n' }), 'secret.book');
  drop({
    'fails.book': ASK,
    'prose.book': 'Just words\n',
    'answered.book': `${ASK}\nMESSAGE @Agent\nHi\n`,
    'ansi.book': Buffer.from('MESSAGE @User\ncafé\n', 'latin1'),
  });
  symlinkSync(secret, path('queued/link.book'));
  mkdirSync(path('queued/folder.book'));
  await emptied();

  expect(read('failed/fails.book')).toMatch(/^MESSAGE @User\nHello\n\nMESSAGE @Agent\n.*fell over/);
  expect(read('failed/answered.book')).toMatch(/Hi\n.*nothing to answer/s);
  expect(read('failed/prose.book')).toContain('does not start with a header');
  expect(read('failed/prose.book.original')).toBe('Just words\n');
  expect(read('failed/ansi.book')).toContain('UTF-8');
  expect(read('failed/link.book')).toContain('symbolic link');
  expect(read('failed/folder.book')).toContain('not a regular file');
  expect(model.requests.map(typed)).toEqual(['Hello']);
});

test('a queued/ that leads out of the workspace is not read, and stops no other agent', async () => {
  const { server, model, path, inTime } = await withFolders({
    files: { ...HELPER, 'agents/other.book': 'Other\n' },
  });
  const outside = scratch({ 'a.book': 'MESSAGE @User\nSECRET\n' });
  mkdirSync(path(''), { recursive: true });
  symlinkSync(outside, path('queued'));
  writeFiles(server.workspace('other'), { 'messages/queued/b.book': ASK });

  await inTime(() => existsSync(join(server.workspace('other'), 'messages/finished/b.book'))).toBe(true);
  expect(model.requests.map(typed)).toEqual(['Hello']);
  expect(readdirSync(outside)).toEqual(['a.book']);
});

test('a heap of files is bounded by the budget, and waits in its folder', async () => {
  const { api, model, drop, list, inTime } = await withFolders({
    files: { 'agents/helper.book': 'Helper\n\nBUDGET 2 turns per day\n' },
  });
  drop(Object.fromEntries(Array.from({ length: 110 }, (_, at) => [`${at}.book`, ASK])));

  const deferred = async () =>
    (await turnsOf(api)).filter(
      (turn: { waitingFor?: { kind: string } }) => turn.waitingFor?.kind === 'budget',
    );
  await inTime(deferred).toHaveLength(100);
  await inTime(() => list('queued')).toHaveLength(108);
  expect(model.requests).toHaveLength(2);
});
