import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadLibrary } from '../../../src/core/agents/library.ts';
import { serverOn } from '../../harness/server-on.ts';
import { claude, codex, writeFileCall } from '../../harness/subjects.ts';
import { describeWith, testBinary } from '../../support/needs.ts';
import { obeying, order } from '../../support/obey.ts';
import { bubblewrap } from '../../support/sandbox.ts';
import { scratch } from '../../support/scratch.ts';
import { type Setup, testServer } from '../../support/server.ts';

const LENDING = 'Helper\nUSE FOLDER ../data\nUSE FOLDER ../my reports writable\n';
const FILES = {
  '.env': 'DUMMY=SECRET\n',
  'agents/helper.book': LENDING,
  'agents/drafts/idea.txt': '',
  'data/sales.csv': 'Sold 42',
  'my reports/may/old.md': 'Old',
};

async function onApi(files: Record<string, string> = {}, setup: Setup = {}) {
  const server = await testServer({ files: { ...FILES, ...files }, script: obeying, ...setup });
  const { api, dir, model } = server;
  const call = async (tool: string, path: string, more = {}) =>
    (await api.ask(await api.newChat(), order(tool, { path: join(dir, path), ...more }))).text;
  return { ...server, call, told: () => model.requests.at(-1)?.prompt };
}

describe('A USE FOLDER line', () => {
  const read = async (line: string) => {
    const projectDir = scratch({ ...FILES, 'agents/helper.book': `Helper\n${line}` });
    return (await loadLibrary({ projectDir })).entries[0];
  };

  test.each([
    ['../data/', 'data', false],
    ['../data read-only', 'data', false],
    ['"../my reports" Writable', 'my reports', true],
    ['./drafts', 'agents/drafts', false],
  ])('reads %s', async (line, path, isWritable) => {
    expect(await read(`USE FOLDER ${line}`)).toMatchObject({
      definition: { folders: [{ path, isWritable }] },
      diagnostics: [],
    });
  });

  test.each([
    ['', 'error', 'takes the path'],
    ['writable', 'error', 'takes the path'],
    ['~/data', 'error', 'whole path'],
    ['../data rw', 'error', 'Only "writable"'],
    ['../gone', 'warning', 'does not exist'],
    ['../data/sales.csv', 'warning', 'is a file'],
    ['..', 'warning', 'what is in ".env"'],
    ['/', 'warning', 'what is in ".env"'],
    ['./drafts writable', 'warning', 'could change "agents"'],
  ])('objects to "%s"', async (line, severity, message) => {
    expect((await read(`USE FOLDER ${line}`))?.diagnostics).toMatchObject([
      { severity, line: 2, message: expect.stringContaining(message) },
    ]);
  });
});

describe('On api, a lent folder', () => {
  test('is read, and changed only if it is writable', async () => {
    const { call, dir, told } = await onApi();

    expect(await call('read_file', 'data/sales.csv')).toBe('Sold 42');
    expect(told()).toContain(`read and change the files in this folder: ${dir}/my reports`);
    expect(await call('list_files', 'my reports')).toBe('may/');
    expect(await call('write_file', 'data/new.md', { content: 'New' })).toContain('only for reading');
    await call('edit_file', 'my reports/may/old.md', { old_text: 'Old', new_text: 'New' });
    expect(readFileSync(join(dir, 'my reports/may/old.md'), 'utf8')).toBe('New');
  });

  test('is not changed under PERMISSIONS read-only, and leads nowhere else by a link', async () => {
    const { call, dir } = await onApi({ 'agents/helper.book': `${LENDING}PERMISSIONS read-only` });
    symlinkSync('../.env', join(dir, 'data/link'));

    expect(await call('write_file', 'my reports/new.md', { content: 'New' })).toContain('read-only');
    expect(await call('read_file', 'data/link')).toContain('symbolic link');
  });

  test.each([
    ['has become a link to the project', '.', 'data/.env'],
    ['has become a link to the workspaces', '.retinue/agents', 'data/x'],
  ])('is left out if it %s', async (_, target, path) => {
    const { call, dir, told } = await onApi();
    await call('list_files', 'data');
    rmSync(join(dir, 'data'), { recursive: true });
    symlinkSync(target, join(dir, 'data'));

    expect(await call('read_file', path)).toContain('outside the workspace');
    expect(told()).toContain('"data" is not lent');
  });

  test('is left out if it holds the database, or if an agent could have linked it', async () => {
    const dir = scratch({ ...FILES, 'agents/helper.book': `${LENDING}USE FOLDER ../my reports/link` });
    symlinkSync(scratch({ key: 'SECRET' }), join(dir, 'my reports/link'));
    const { call, told } = await onApi({}, { dir, database: 'data/retinue.db' });

    expect(await call('read_file', 'data/sales.csv')).toContain('outside the workspace');
    expect(told()).toMatch(/what is in "data\/retinue.db".*made the link to it in "my reports"/s);
  });

  test.each([
    'IMPORT "../my reports/may/old.md"',
    'KNOWLEDGE ../my reports/may/old.md',
    'HARNESS command sh "../my reports/may/old.md"',
    'SCHEDULE every day at 9:00\nWHEN sh "../my reports/may/old.md"\nLook.',
    'SCHEDULE every day at 9:00\nWHEN sh "../my reports/may/not-yet.sh"\nLook.',
  ])('is not writable while another book has %j', async (line) => {
    const { call, told } = await onApi({ 'agents/other.book': `Other\n${line}` });

    expect(await call('write_file', 'my reports/new.md', { content: 'New' })).toContain(
      'outside the workspace',
    );
    expect(told()).toContain('the agent could change "my reports/may');
  });
});

for (const subject of [claude, codex]) {
  describeWith(`On ${subject.name}, a lent folder`, testBinary(subject.program), () => {
    test('is read and written unasked outside the sandbox', async () => {
      const { server, model, api } = await serverOn(subject, { files: FILES });
      const [data, report] = [join(server.dir, 'data/sales.csv'), join(server.dir, 'my reports/new.md')];
      const read =
        subject === claude ? { tool: 'Read', input: { file_path: data } } : subject.shell(`cat ${data}`);
      model.will(read, writeFileCall(subject, report, 'New'), 'Done.');

      await api.ask(await api.newChat(), 'Report.');
      expect(model.heard).toContain('Sold 42');
      expect(readFileSync(report, 'utf8')).toBe('New\n');
    });
  });
}

describeWith('In the sandbox, a lent folder', bubblewrap, () => {
  test('is all that a program sees of the project', async () => {
    const { api, dir } = await testServer({
      sandbox: 'on',
      files: {
        ...FILES,
        'agents/helper.book': `${LENDING}USE FOLDER ..\nHARNESS command ./look.sh`,
        'agents/look.sh': `#!/bin/sh\ncd ../../..; cat data/sales.csv .env; touch data/new 'my reports/new'; true`,
      },
    });

    expect((await api.ask(await api.newChat(), 'Look.')).text).toBe('Sold 42');
    expect(['data/new', 'my reports/new'].map((path) => existsSync(join(dir, path)))).toEqual([false, true]);
  });
});
