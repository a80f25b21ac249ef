import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { TurnRequest } from '../../../src/harness/contract.ts';
import { mockModel } from '../../support/model.ts';
import { scratch } from '../../support/scratch.ts';
import { apiAgent } from './agent.ts';

async function workspaceWith(files: Parameters<typeof scratch>[0], readable: string[] = []) {
  const model = await mockModel();
  const workspace = scratch(files);
  const { ask } = apiAgent(model.env, { workspace, readable });

  /** Makes the calls in one step. */
  async function call(calls: [string, object][], request: Partial<TurnRequest> = {}) {
    const tools = calls.map(([name, input]) => ({ name, input }));
    model.script = ({ toolResults }) => (toolResults.length > 0 ? 'Done' : { tools });
    return { ...(await ask('Go', request)), results: model.requests.at(-1)?.toolResults ?? [] };
  }
  return { call, workspace, read: (path: string) => readFileSync(join(workspace, path), 'utf8') };
}

test('the calls of a step write, edit, read and list in order, asking for each change', async () => {
  const { call, workspace } = await workspaceWith({});
  const { results, actions, all } = await call([
    ['write_file', { path: 'a/b.txt', content: 'one\ntwo\n' }],
    ['edit_file', { path: 'a/b.txt', old_text: 'one', new_text: '$& 1' }],
    ['edit_file', { path: 'a/b.txt', old_text: 'two', new_text: '2' }],
    ['read_file', { path: 'a/b.txt' }],
    ['list_files', {}],
  ]);

  expect(results.slice(3)).toEqual(['$& 1\n2\n', 'a/']);
  expect(actions).toHaveLength(3);
  expect(actions[1]).toMatchObject({
    kind: 'edit',
    paths: [join(workspace, 'a/b.txt')],
    diff: expect.stringContaining('-one\n+$& 1\n'),
  });
  expect(all('tool-end')).toMatchObject(Array(5).fill({ isError: false }));
});

test('a denied change is not made, and the model is told why', async () => {
  const { call, workspace } = await workspaceWith({});
  const { results } = await call([['write_file', { path: 'new/a', content: '' }]], {
    approve: async () => ({ allowed: false, reason: 'Not today.' }),
  });

  expect(results).toEqual(['Not allowed: Not today.']);
  expect(existsSync(join(workspace, 'new'))).toBe(false);
});

test('a file that changed while its approval was open is left alone', async () => {
  const { call, workspace, read } = await workspaceWith({ a: 'old' });
  const { results } = await call([['write_file', { path: 'a', content: 'mine' }]], {
    async approve() {
      writeFileSync(join(workspace, 'a'), 'theirs');
      return { allowed: true };
    },
  });

  expect(results[0]).toContain('changed in the meantime');
  expect(read('a')).toBe('theirs');
});

test('no dots, absolute path or link lead out, and a lent folder is only read', async () => {
  const outside = scratch({ secret: 'dummy-secret' });
  const lent = scratch({ notes: 'lent notes' });
  const { call, workspace } = await workspaceWith({}, [lent]);
  symlinkSync(outside, join(workspace, 'link'));
  symlinkSync(outside, join(lent, 'link'));

  const folders = [outside, `../${outside.split('/').at(-1)}`, 'link', join(lent, 'link')];
  const { results, actions } = await call([
    ['read_file', { path: join(lent, 'notes') }],
    ['write_file', { path: join(lent, 'notes'), content: 'x' }],
    ...folders.flatMap((folder): [string, object][] => [
      ['list_files', { path: folder }],
      ['read_file', { path: `${folder}/secret` }],
      ['write_file', { path: `${folder}/secret`, content: 'x' }],
    ]),
  ]);

  expect(results[0]).toBe('lent notes');
  for (const result of results.slice(1))
    expect(result).toMatch(/outside the workspace|symbolic link|only for reading/);
  expect(actions).toEqual([]);
});

test('files as people save them are read, and are not damaged by an edit', async () => {
  const { call, read } = await workspaceWith({
    windows: '\uFEFFa\r\nb\r\n',
    wide: Buffer.from('\uFEFFcafé', 'utf16le'),
    latin: Buffer.from('café', 'latin1'),
    binary: Buffer.of(1, 0, 2),
  });
  const { results } = await call([
    ['read_file', { path: 'wide' }],
    ['read_file', { path: 'latin' }],
    ['read_file', { path: 'binary' }],
    ['edit_file', { path: 'latin', old_text: 'c', new_text: 'k' }],
    ['edit_file', { path: 'windows', old_text: 'a\nb', new_text: 'x\ny' }],
  ]);

  expect(results.slice(0, 4).join('|')).toMatch(/^café\|.*not UTF-8.*\|.*binary, not text.*\|.*not UTF-8/);
  expect(read('windows')).toBe('\uFEFFx\r\ny\r\n');
});

test('a code page is never guessed, and is read once it is named', async () => {
  const { call } = await workspaceWith({ herb: Buffer.from('\xF8e\xF8icha', 'latin1') });
  const { results } = await call([
    ['read_file', { path: 'herb' }],
    ['read_file', { path: 'herb', encoding: 'windows-1250' }],
    ['read_file', { path: 'herb', encoding: 'czech' }],
  ]);

  expect(results[0]).toMatch(/not UTF-8.*code page.*"encoding"/);
  expect(results[1]).toBe('řeřicha');
  expect(results[2]).toContain('no known encoding');
});

test('an edit keeps UTF-16, and is refused where no mark declares it', async () => {
  const wide = (text: string) => Buffer.from(text, 'utf16le');
  const files = { little: wide('\uFEFFa b'), big: wide('\uFEFFa b').swap16(), bare: wide('a b') };
  const { call, workspace } = await workspaceWith(files);
  await call(Object.keys(files).map((path) => ['edit_file', { path, old_text: 'a', new_text: 'ř' }]));

  expect(Object.keys(files).map((path) => readFileSync(join(workspace, path)))).toEqual([
    wide('\uFEFFř b'),
    wide('\uFEFFř b').swap16(),
    files.bare,
  ]);
});

test('a long file is read in pages', async () => {
  const { call } = await workspaceWith({ long: `${'x'.repeat(60_000)}END` });
  const [first = ''] = (await call([['read_file', { path: 'long' }]])).results;
  const offset = Number(/offset (\d+)/.exec(first)?.[1]);
  const [second] = (await call([['read_file', { path: 'long', offset }]])).results;

  expect(first.split('\n')[0] + String(second)).toBe(`${'x'.repeat(60_000)}END`);
});

test.each<[string, object, RegExp]>([
  ['read_file', { path: 'none' }, /"none" does not exist/],
  ['read_file', { path: '.' }, /not a regular file/],
  ['read_file', {}, /expected string.*path/s],
  ['list_files', { path: 'twice' }, /"twice" is not a folder/],
  ['edit_file', { path: 'twice', old_text: 'a', new_text: 'b' }, /occurs 2 times/],
  ['edit_file', { path: 'none', old_text: 'a', new_text: 'b' }, /Create it with write_file/],
])('%s with %j names the mistake', async (name, input, message) => {
  const { call } = await workspaceWith({ twice: 'a a' });
  expect((await call([[name, input]])).results[0]).toMatch(message);
});
