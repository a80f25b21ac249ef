import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { decodeText } from '../../src/base/decode.ts';
import { loadLibrary } from '../../src/core/agents/library.ts';
import { libraryOf } from './project.ts';

const CLEAN = `AGENT Právník

PERSONA Jste pečlivý právník.
Píšete stručně.

WRITING RULES Krátké věty.
META COLOR #123456
MODEL NAME sonnet
KNOWLEDGE Etický kodex.md
CLOSED
`;
const utf16 = (text: string) => Buffer.from(text, 'utf16le');

test.each<[string, string | Uint8Array]>([
  ['a BOM', `\uFEFF${CLEAN}`],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  ['UTF-16', utf16(`\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`)],
  ['big-endian UTF-16', utf16(`\uFEFF${CLEAN}`).swap16()],
  ['decomposed accents', CLEAN.normalize('NFD')],
  ['tabs', CLEAN.replace(/(?<=[A-Z]{4}) /g, '\t')],
  ['non-breaking spaces', CLEAN.replaceAll(' ', '\u00A0')],
  ['trailing spaces', CLEAN.replaceAll('\n', ' \t\n')],
  ["a terminal's colours", CLEAN.replace(/[A-Z]{4,}/g, '\x1b[1;32m$&\x1b[0m')],
  ['blank lines on top', `\n \n${CLEAN}`],
  ['lower-case keywords', CLEAN.replace(/\b[A-Z]{4,}\b/g, (word) => word.toLowerCase())],
])('a book saved with %s is the same agent', async (_how, saved) => {
  const clean = await libraryOf({ 'a.book': CLEAN, 'Etický kodex.md': 'x' });
  const other = await libraryOf({ 'A.BOOK': saved, ['Etický kodex.md'.normalize('NFD')]: 'x' });

  expect(other.definition('A.BOOK')).toEqual(clean.definition('a.book'));
  expect(other.findings('A.BOOK')).toEqual([]);
});

test.each<[string, string | Uint8Array, RegExp]>([
  ['empty', ' \n\n', /is empty/],
  ['binary', Uint8Array.from([0x89, 0x50, 0x4e, 0x47, 13, 10, 26, 10, 0, 0, 0, 13]), /binary/],
  ['full of zeros', new Uint8Array(64), /binary/],
  ['in a legacy code page', Buffer.from('Café\nRULE x', 'latin1'), /line 1.*Windows-1252.*Save it as UTF-8/],
  ['in UTF-16 with no BOM', utf16(CLEAN), /UTF-16 with no byte order mark. Save it as UTF-8/],
  ['in UTF-32', Uint8Array.from([0xff, 0xfe, 0, 0, 65, 0, 0, 0]), /UTF-32/],
  ['just oversized', `A\n${'é'.repeat(2 ** 19)}`, /limit of 1 MiB/],
  ['far oversized', `A\n${'x'.repeat(3 * 2 ** 20)}`, /limit of 1 MiB/],
  ['a pipeline', '# Two prompts\n\n-   INPUT  PARAMETER `{word}`\n\nTONE x', /pipeline book/],
  ['nameless', '🤖\nRULE x', /must be the agent's name/],
])('a book that is %s gets one message, and the others load', async (_how, saved, message) => {
  const library = await libraryOf({ 'bad.book': saved, 'good.book': 'Good' });

  expect(library.findings('bad.book')).toEqual([expect.stringMatching(message)]);
  expect(library.entry('bad.book').definition).toBeNull();
  expect(library.definition('good.book').name).toBe('Good');
});

test('a declared code page is read', () => {
  expect(decodeText(Uint8Array.from([0xf8, 0x9a]), 'windows-1250')).toBe('řš');
  expect(decodeText(Uint8Array.from([0x80, 0xe9]), 'iso-8859-1')).toBe('€é');
});

test('a declaration counts even where the bytes would pass for UTF-8, and a byte order mark counts above it', () => {
  expect(decodeText(Uint8Array.from([0xc5, 0xbe]), 'windows-1250')).toBe('Ĺľ');
  expect(decodeText(Buffer.from('\uFEFFž'), 'windows-1250')).toBe('ž');
  expect(() => decodeText(Buffer.from('a'), 'klingon')).toThrow(/"klingon", which is no known encoding/);
});

test("editors' leftovers are no books, and links that go round are followed once", async () => {
  const { projectDir } = await libraryOf({
    'a.book': 'A',
    '.#a.book': 'A',
    'a.book~': 'A',
    '__MACOSX/a.book': 'A',
  });
  symlinkSync('.', join(projectDir, 'agents/again'));
  symlinkSync('loop', join(projectDir, 'agents/loop'));
  symlinkSync('gone', join(projectDir, 'agents/broken.book'));

  const { entries } = await loadLibrary({ projectDir });
  expect(entries.map(({ path, diagnostics }) => [path, diagnostics[0]?.message])).toEqual([
    ['agents/a.book', undefined],
    ['agents/broken.book', 'It is gone, or is a link to nothing.'],
  ]);
});
