import { type Command, Option } from 'commander';
import { clip, count } from '../base/text.ts';
import { type Diagnostic, explain } from '../book/diagnostic.ts';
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
  addCommand(program, 'check [path...]', 'check books (files or folders; by default agents/)', [
    'retinue check',
    'retinue check agents/reviewer.book --prompt',
  ])
    .option('--json', "print each book's commitments and diagnostics as JSON")
    .addOption(new Option('--prompt', 'print what each agent is told').conflicts('json'))
    .action(check);
}

async function check(paths: string[], { dir, json, prompt }: CheckOptions): Promise<void> {
  const { checkBooks } = await import('../ops/check-books.ts');
  const books = await checkBooks(dir, paths);

  if (json) sayJson(books.map(jsonOf));
  else if (prompt) sayPrompts(books);
  else {
    for (const book of books) report(book, say);
    say(summaryOf(books));
  }

  if (books.some(({ prompt }) => prompt === null)) process.exitCode = 1;
}

function jsonOf({ file, name, slug, commitments, diagnostics }: CheckedBook): object {
  return {
    file,
    name,
    slug,
    commitments,
    diagnostics: diagnostics.map((found) => ({
      severity: found.severity,
      line: found.line,
      message: explain(found),
    })),
  };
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

function report({ file, source, diagnostics }: CheckedBook, print: typeof complain): void {
  const lines = diagnostics.length > 0 ? (source?.split('\n') ?? []) : [];

  for (const diagnostic of diagnostics) {
    const { line, severity } = diagnostic;
    const excerpt = lines[line - 1]?.trimEnd();

    print(`${file}:${line}: ${severity}: ${explain(diagnostic)}`, COLORS[severity]);
    if (excerpt) print(`${String(line).padStart(5)} | ${clip(excerpt, LONGEST_EXCERPT)}`);
    print('');
  }
}

function summaryOf(books: CheckedBook[]): string {
  const all = books.flatMap(({ diagnostics }) => diagnostics);
  const total = (wanted: Diagnostic['severity']): string =>
    count(all.filter(({ severity }) => severity === wanted).length, wanted);

  return `Checked ${count(books.length, 'book')}: ${total('error')}, ${total('warning')}.`;
}
