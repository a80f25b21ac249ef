import { posix } from 'node:path';
import { Fault } from '../../base/errors.ts';
import { Compiler } from '../../book/compile.ts';
import type { Definition } from '../../book/definition.ts';
import type { Diagnostic } from '../../book/diagnostic.ts';
import { type Book, notABook, parse } from '../../book/parse.ts';
import { Shelf, type Volume } from '../../book/shelf.ts';
import { folderProblem, guardsOf } from './lent-folders.ts';
import { type FetchBook, FetchedBooks } from './library/fetched.ts';
import { ProjectFiles } from './library/files.ts';
import { SkillChecks } from './library/skill-checks.ts';

export interface LibraryEntry {
  /** Relative to the project folder, with forward slashes. */
  path: string;
  /** The decoded text, or `null` if the file is not readable as text. */
  source: string | null;
  /** Known as soon as the first line is, even for a book with errors. */
  slug: string | null;
  /** `null` if the book has an error. */
  definition: Definition | null;
  diagnostics: Diagnostic[];
}

export interface Library {
  entries: LibraryEntry[];
  /** Absolute. A change in any of them may change the library. */
  folders: string[];
}

export interface LibraryOptions {
  projectDir: string;
  /** Fetches a book named by URL. Without it, such a reference is left out with a note. */
  fetchBook?: FetchBook;
  /** Unsaved text to use in place of, or beside, the files, by path. */
  drafts?: ReadonlyMap<string, string>;
  /** The text of an imported file, where it is not that on disk. */
  importAt?: (path: string) => string | undefined;
  /** The files and folders to read, from the project folder. By default, `agents/`. */
  roots?: readonly string[];
  /** Further files and folders, whose books may be referred to but get no entry and clash with none. */
  neighbours?: readonly string[];
  /** What is wrong inside a local source of knowledge, for a caller that has read it. */
  contentProblem?: (path: string) => string | null;
  /** With it, a reference to an agent's page on this server counts as its name. */
  publicUrl?: string;
}

/** Reads and resolves every book under `agents/`. A bad file becomes an entry with an error. */
export async function loadLibrary(options: LibraryOptions): Promise<Library> {
  const {
    projectDir,
    fetchBook,
    drafts = new Map<string, string>(),
    roots = ['agents'],
    publicUrl,
  } = options;
  const files = new ProjectFiles(projectDir);
  const fetched = new FetchedBooks(fetchBook);
  const skills = new SkillChecks(projectDir, files);

  const open = (path: string): Volume & { source: string | null } => ({
    origin: path,
    dir: posix.dirname(path),
    ...openBook(() => drafts.get(path) ?? files.readBook(path)),
  });

  const paths = new Set([...roots.flatMap((root) => files.booksIn(root)), ...drafts.keys()]);
  const volumes = [...paths].sort().map(open);
  const neighbours = options.neighbours
    ?.flatMap((root) => files.booksIn(root))
    .filter((path) => !paths.has(path));

  const shelf = new Shelf(volumes, {
    neighbours: neighbours?.map(open),
    read: (path) => drafts.get(path) ?? options.importAt?.(path) ?? files.readImport(path),
    exists: (path) => files.exists(path),
    knowledgeProblem: (path) => files.knowledgeProblem(path, options.contentProblem),
    folderProblem: (folder) => folderProblem(folder, guardsOf(projectDir)),
    skillsAt: (path) => skills.at(path),
    fetched: (url, namedBy) => fetched.textAt(url, namedBy),
    isOwnUrl: (url) => isOwnUrl(url, publicUrl),
  });

  // Compiling is what finds the URLs, and a fetched book may name more of them.
  let entries: LibraryEntry[];
  do {
    const compiler = new Compiler(shelf);
    entries = volumes.map((volume) => ({
      path: volume.origin,
      source: volume.source,
      slug: volume.book.slug,
      ...compiler.compile(volume),
    }));
  } while ((await fetched.fetchWanted()) || (await skills.readWanted()));

  return { entries, folders: [...files.folders] };
}

/** The books, and the folders that they and what they name were read from. */
export function sourcesOf({ entries, folders }: Library): string[] {
  return [...folders, ...entries.map(({ path }) => path)];
}

function openBook(read: () => string): { source: string | null; book: Book } {
  try {
    const source = read();
    return { source, book: parse(source) };
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    return { source: null, book: notABook(error.message) };
  }
}

/** Whether a URL leads to this server. */
export function isOwnUrl(url: URL, publicUrl: string | undefined): boolean {
  if (url.hostname === 'localhost' || url.hostname === '127.0.0.1') return true;
  return publicUrl !== undefined && URL.canParse(publicUrl) && new URL(publicUrl).origin === url.origin;
}
