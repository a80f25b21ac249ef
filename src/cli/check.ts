import { type Command, Option } from 'commander';
import { clip, count } from '../base/text.ts';
import { type Diagnostic, explain } from '../book/diagnostic.ts';
import type { Suite } from '../features/tests/suite.ts';
import type { CheckedBook } from '../ops/check-books.ts';
import { addCommand, type ProjectOptions } from './command.ts';
import { complain, say, sayJson } from './terminal.ts';

interface CheckOptions extends ProjectOptions {
  json?: boolean;
  prompt?: boolean;
}

const COLORS = { error: 'red', warning: 'yellow', info: 'cyan' } as const;
const LONGEST_EXCERPT = 160;

export function addCheck(program: Command): void {
  addCommand(
    program,
    'check [path...]',
    'check books and their tests (files or folders; by default agents/)',
    ['retinue check', 'retinue check agents/reviewer.book --prompt'],
  )
    .option('--json', "print each book's commitments and diagnostics as JSON")
    .addOption(new Option('--prompt', 'print what each agent is told').conflicts('json'))
    .action(check);
}

async function check(paths: string[], { dir, json, prompt }: CheckOptions): Promise<void> {
  const { checkBooks, checkTests } = await import('../ops/check-books.ts');
  const books = await checkBooks(dir, paths);
  const suites = await checkTests(dir, paths);

  if (json) sayJson(books.map((book) => jsonOf(book, suites)));
  else if (prompt) sayPrompts(books);
  else {
    for (const file of [...books, ...suites]) report(file, say);
    say(summaryOf(books, suites));
  }

  const areTestsBroken = suites.some(({ diagnostics }) =>
    diagnostics.some(({ severity }) => severity === 'error'),
  );
  if (books.some(({ prompt }) => prompt === null) || (areTestsBroken && !prompt)) process.exitCode = 1;
}

function jsonOf({ file, name, slug, commitments, diagnostics }: CheckedBook, suites: Suite[]): object {
  const suite = suites.find(({ book }) => book === file);
  return {
    file,
    name,
    slug,
    commitments,
    diagnostics: diagnostics.map(jsonOfDiagnostic),
    tests: suite && {
      file: suite.file,
      cases: suite.cases.length,
      diagnostics: suite.diagnostics.map(jsonOfDiagnostic),
    },
  };
}

function jsonOfDiagnostic(found: Diagnostic): object {
  return { severity: found.severity, line: found.line, message: explain(found) };
}

/** Standard output holds the prompts alone, so that it can be piped. */
function sayPrompts(books: CheckedBook[]): void {
  for (const book of books) {
    report(book, complain);
    if (book.prompt === null) continue;

    if (book.hasUrls) {
      complain(`${book.file}: URLs are not fetched here. A server may add a small one's text.`, 'dim');
    }
    if (books.length > 1) say(`==> ${book.file} <==`, 'bold');
    say(books.length > 1 ? `${book.prompt}\n` : book.prompt);
  }
}

function report({ file, source, diagnostics }: CheckedBook | Suite, print: typeof complain): void {
  const lines = diagnostics.length > 0 ? (source?.split('\n') ?? []) : [];

  for (const diagnostic of diagnostics) {
    const { line, severity } = diagnostic;
    const excerpt = lines[line - 1]?.trimEnd();

    print(`${file}:${line}: ${severity}: ${explain(diagnostic)}`, COLORS[severity]);
    if (excerpt) print(`${String(line).padStart(5)} | ${clip(excerpt, LONGEST_EXCERPT)}`);
    print('');
  }
}

function summaryOf(books: CheckedBook[], suites: Suite[]): string {
  const tests = suites.length > 0 ? ` and ${count(suites.length, 'test file')}` : '';
  const all = [...books, ...suites].flatMap(({ diagnostics }) => diagnostics);
  const total = (wanted: Diagnostic['severity']): string =>
    count(all.filter(({ severity }) => severity === wanted).length, wanted);

  return `Checked ${count(books.length, 'book')}${tests}: ${total('error')}, ${total('warning')}.`;
}
