import { readdirSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { isInside } from '../base/confined-path.ts';
import { Fault } from '../base/errors.ts';
import type { Definition } from '../book/definition.ts';
import type { Diagnostic } from '../book/diagnostic.ts';
import { type ParsedBook, parseBook } from '../book/index.ts';
import { withoutSecrets } from '../book/secrets.ts';
import { type LibraryEntry, type LibraryOptions, loadLibrary } from '../core/agents/library.ts';
import { instructionsOf } from '../core/runner/instructions.ts';
import { knowledgeInstructions } from '../features/knowledge/instructions.ts';
import { sourcesOf } from '../features/knowledge/names.ts';
import { type Preview, previewSources } from '../features/knowledge/preview.ts';
import { idOf } from '../features/knowledge/source.ts';
import { bookOf, type Suite, suitesIn } from '../features/tests/suite.ts';

export interface CheckedBook extends ParsedBook {
  /** From the project folder, or absolute if it lies outside. */
  file: string;
  /** To show beside the diagnostics, so with no secrets. */
  source: string | null;
  /** All that the agent is told ahead of any message; `null` if the book has an error. */
  prompt: string | null;
  hasUrls: boolean;
}

/** Judges books as a server would, reading their local knowledge too. Fetches nothing and writes nothing. */
export async function checkBooks(dir: string, paths: string[]): Promise<CheckedBook[]> {
  const projectDir = resolve(dir);
  const named = rootsOf(projectDir, paths);
  const load = async (options: Partial<LibraryOptions>): Promise<LibraryEntry[]> =>
    (await Promise.all(groupsOf(projectDir, named).map((group) => loadLibrary({ ...group, ...options }))))
      .flatMap(({ entries }) => entries)
      .filter(({ path }) => named.some((root) => isInside(root, resolve(projectDir, path))));

  let entries = await load({});
  if (entries.length === 0) {
    const message = `There is no .book file in ${named.join(', ')}. Write one, or run "retinue init".`;
    throw new Fault('not-found', 'no_books', message);
  }

  const sources = entries.flatMap(({ definition }) => (definition ? sourcesOf(definition) : []));
  const previews = await previewSources(projectDir, sources);
  const problems = new Map([...previews.values()].map(({ path, problem }) => [path, problem]));
  if ([...problems.values()].some(Boolean)) {
    entries = await load({ contentProblem: (path) => problems.get(path) ?? null });
  }

  return entries.map(({ path, source, definition, diagnostics }) => ({
    ...shownOf(source, diagnostics),
    file: path,
    diagnostics,
    prompt: definition && promptOf(definition, previews),
    hasUrls: definition?.knowledge.some(({ kind }) => kind === 'url') ?? false,
  }));
}

/** The test files of those books. */
export async function checkTests(dir: string, paths: string[]): Promise<Suite[]> {
  const projectDir = resolve(dir);
  const roots = new Set(rootsOf(projectDir, paths).map((root) => fromProject(projectDir, root)));
  return (await Promise.all([...roots].map((root) => suitesIn(projectDir, root)))).flat();
}

/** A test file stands for its book. */
function rootsOf(projectDir: string, paths: string[]): string[] {
  return paths.length > 0
    ? paths.map((path) => find(projectDir, bookOf(path)))
    : [join(projectDir, 'agents')];
}

function fromProject(projectDir: string, path: string): string {
  return (isInside(projectDir, path) ? relative(projectDir, path) || '.' : path).split(sep).join('/');
}

/** The output often ends up in a log, and a faulty line is where a pasted token would be. */
function shownOf(source: string | null, diagnostics: Diagnostic[]): ParsedBook & { source: string | null } {
  const book = parseBook(source ?? '');
  const faulty = new Set(diagnostics.map(({ line }) => line));
  const lines = source?.split('\n') ?? [];
  const shown = lines.map((line, at) => (faulty.has(at + 1) ? withoutSecrets(line) : line));

  const cut = new Set(lines.filter((line, at) => line !== shown[at]).map((line) => line.trim()));
  const commitments = book.commitments.map(({ keyword, line, content }) => {
    const isCut = shown[line - 1] !== lines[line - 1];
    const kept = content
      .split('\n')
      .map((text, at) => ((at === 0 && isCut) || cut.has(text.trim()) ? '…' : text));
    return { keyword, line, content: kept.join('\n') };
  });
  return { ...book, commitments, source: source && shown.join('\n') };
}

function promptOf(definition: Definition, previews: Map<string, Preview>): string {
  const sources = sourcesOf(definition).map((source) => ({
    source,
    smallText: previews.get(idOf(source))?.smallText ?? null,
  }));
  return instructionsOf(definition, [knowledgeInstructions(definition, sources)]);
}

/** A book in `agents/` is judged among all the others there. One elsewhere may refer to those and its neighbours. */
function groupsOf(projectDir: string, named: string[]): LibraryOptions[] {
  const shorten = (path: string): string => fromProject(projectDir, path);
  const inside = named.filter((path) => isInside(join(projectDir, 'agents'), path));
  const outside = named.filter((path) => !inside.includes(path));

  const own = { projectDir, roots: ['agents', ...inside.map(shorten)] };
  const others = {
    projectDir,
    roots: outside.map(shorten),
    neighbours: [...outside.flatMap(booksBeside).map(shorten), 'agents'],
  };
  return outside.length === 0 ? [own] : inside.length === 0 ? [others] : [own, others];
}

function booksBeside(path: string): string[] {
  if (statSync(path).isDirectory()) return [];

  const names = readdirSync(dirname(path)).filter((name) => /^[^.].*\.book$/i.test(name));
  return names.map((name) => join(dirname(path), name));
}

function find(projectDir: string, path: string): string {
  const found = [resolve(projectDir, path), resolve(path)].find((it) =>
    statSync(it, { throwIfNoEntry: false }),
  );
  if (found) return found;

  throw new Fault(
    'not-found',
    'file_not_found',
    `"${path}" does not exist. Name a book, or a folder of books.`,
  );
}
