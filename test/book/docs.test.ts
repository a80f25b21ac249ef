import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/base/package.ts';
import { parseBook } from '../../src/book/index.ts';
import { KEYWORDS, SPELLINGS } from '../../src/book/keywords.ts';
import { readTranscript, writeTranscript } from '../../src/book/transcript.ts';
import { runCli } from '../support/cli.ts';
import { scratch } from '../support/scratch.ts';
import { libraryOf } from './project.ts';

const PAGE = readFileSync(packagePath('docs/books.md'), 'utf8');
const EXAMPLES = Array.from(PAGE.matchAll(/^```(\w+)\n(.*?)^```$/gms), ([, kind, text = '']) => ({
  kind,
  text,
}));

/** Each book, with the example after it, which may show what comes of it. */
const BOOKS = EXAMPLES.flatMap(({ kind, text }, at) =>
  kind === 'book' ? [{ file: `${parseBook(text).slug}.book`, text, next: EXAMPLES[at + 1] }] : [],
);

test('the reference has every spelling, and marks the keywords of one line', () => {
  const missing = [...SPELLINGS].filter(([spelling, keyword]) => {
    const mark = spelling === keyword && KEYWORDS[keyword].isOneLine ? '¹' : '';
    return !PAGE.includes(`\`${spelling}\`${mark}`);
  });

  expect(missing).toEqual([]);
});

test('its books are sound, and give the prompts shown', async () => {
  const sound = BOOKS.filter(({ next }) => next?.kind !== 'check');
  const library = await libraryOf({
    ...Object.fromEntries(sound.map(({ file, text }) => [file, text])),
    'handbook/a.md': '',
    'new-advisories.sh': '',
    'Price list.pdf': '',
  });

  expect(sound).toHaveLength(5);
  for (const { file, next } of sound) {
    expect(library.findings(file)).toEqual([]);
    if (next?.kind === 'prompt') expect(`${library.definition(file).instructions}\n`).toBe(next.text);
  }
});

test('its faulty book gets the report shown', async () => {
  const { file, text, next } = BOOKS.find(({ next }) => next?.kind === 'check') ?? expect.unreachable();
  const { stdout } = await runCli(['check'], { dir: scratch({ [`agents/${file}`]: text }) });

  expect(stdout).toBe(next?.text);
});

test('its transcript is as the writer would write it', () => {
  const { text } = EXAMPLES.find(({ kind }) => kind === 'transcript') ?? expect.unreachable();

  expect(readTranscript(text)).toHaveLength(2);
  expect(writeTranscript(readTranscript(text))).toBe(text);
});
