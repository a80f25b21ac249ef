import { readdirSync } from 'node:fs';
import { basename, dirname, posix, relative, resolve, sep } from 'node:path';
import { readConfined } from '../../base/confined-path.ts';
import { decodeText } from '../../base/decode.ts';
import { Fault, messageOf } from '../../base/errors.ts';
import { throughLinks } from '../../base/replace-file.ts';
import { type Diagnostic, explain } from '../../book/diagnostic.ts';
import { ProjectFiles } from '../../core/agents/library/files.ts';
import type { Parsed } from './parse.ts';

/** A book's test file, as it was read. Paths are from the project folder. */
export interface Suite extends Parsed {
  /** `null` for a file that belongs to no book. */
  book: string | null;
  /** Where it is, or would be. */
  file: string;
  /** `null` if there is no such file, or it is not text. */
  source: string | null;
}

const MAX_FILE_BYTES = 4 * 2 ** 20;
const TESTS = /\.test\.ya?ml$/i;
/** Also the names that are a slip away. */
const MEANT_AS_TESTS = /(?:\.book)?[._-]tests?\.ya?ml(?:\.txt)?$/i;

/** The book that a test file would belong to. Any other path stays as it is. */
export function bookOf(path: string): string {
  return path.replace(TESTS, '.book');
}

export async function readSuite(projectDir: string, book: string): Promise<Suite> {
  const stem = book.replace(/\.book$/i, '');
  const [found, second] = namesIn(resolve(projectDir, dirname(book)))
    .filter((name) => TESTS.test(name) && name.replace(TESTS, '') === basename(stem))
    .map((name) => posix.join(posix.dirname(book), name));

  const empty = { book, file: found ?? `${stem}.test.yaml`, source: null, cases: [], diagnostics: [] };
  if (!found) return empty;
  if (second)
    return { ...empty, diagnostics: [atTop('error', `${second} is for the same book. Merge the two.`)] };

  let source: string;
  try {
    source = decodeText(await bytesOf(projectDir, found));
  } catch (error) {
    return { ...empty, diagnostics: [atTop('error', messageOf(error))] };
  }
  return { ...empty, source, ...(await import('./parse.ts')).parseCases(source) };
}

export function refuseErrors(suite: Suite): Suite {
  const error = suite.diagnostics.find(({ severity }) => severity === 'error');
  if (!error) return suite;
  throw new Fault('invalid', 'invalid_tests', `${suite.file}:${error.line}: ${explain(error)}`);
}

export function bytesOf(projectDir: string, file: string): Promise<Buffer> {
  const real = throughLinks(resolve(projectDir, file));
  return readConfined(dirname(real), basename(real), MAX_FILE_BYTES);
}

/** The test files of the books in a folder, or of one book, and those in the folder that would never run. */
export async function suitesIn(projectDir: string, root: string): Promise<Suite[]> {
  const files = new ProjectFiles(projectDir);
  const suites = await Promise.all(files.booksIn(root).map((book) => readSuite(projectDir, book)));
  const owned = new Set(suites.map(({ file }) => resolve(projectDir, file)));

  const strays = [...files.folders]
    .flatMap((folder) => namesIn(folder).map((name) => resolve(folder, name)))
    .filter((path) => MEANT_AS_TESTS.test(path) && !owned.has(path))
    .map((path): Suite => {
      const message =
        'No book has this file for its tests, so they do not run. Those of NAME.book are NAME.test.yaml, beside it.';
      const file = relative(projectDir, path).split(sep).join('/');
      return { book: null, file, source: null, cases: [], diagnostics: [atTop('warning', message)] };
    });
  return [
    ...suites.filter(({ source, diagnostics }) => source !== null || diagnostics.length > 0),
    ...strays,
  ];
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => !/^(?:\.|~\$)/.test(name))
      .sort();
  } catch {
    // The book's own diagnostics say what is wrong with its folder.
    return [];
  }
}

function atTop(severity: Diagnostic['severity'], message: string): Diagnostic {
  return { severity, line: 1, message };
}
