import {
  accessSync,
  constants,
  type Dirent,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { basename, dirname, posix, resolve } from 'node:path';
import { decodeText } from '../../../base/decode.ts';
import { codeOf, Fault, messageOf } from '../../../base/errors.ts';
import { formatProblem } from '../../../book/knowledge-formats.ts';
import { nearest } from '../../../book/nearest.ts';
import { MAX_BOOK_BYTES, TOO_LARGE } from '../../../book/parse.ts';
import { locate } from './locate.ts';

/** In UTF-16, a book of the largest size takes twice the bytes. */
const MAX_FILE_BYTES = 2 * MAX_BOOK_BYTES + 2;

/** As Notepad and TextEdit name a book, with the last ending hidden. */
const SAVED_AS_TEXT = /\.book\.txt$/i;

/** The files that a library is made of. Paths are relative to the project folder. */
export class ProjectFiles {
  /** Absolute: every folder that was looked into. */
  readonly folders = new Set<string>();
  readonly #walked = new Set<string>();

  constructor(private readonly projectDir: string) {}

  /** The books under a folder, or the one file that `path` is. */
  booksIn(path: string): string[] {
    const absolute = resolve(this.projectDir, path);
    const entry = statSync(absolute, { throwIfNoEntry: false });

    if (!entry) return [];
    return entry.isDirectory() ? this.#walk(path) : [path];
  }

  readBook(path: string): string {
    if (SAVED_AS_TEXT.test(path)) {
      throw new Fault(
        'invalid',
        'not_a_book',
        'Its name ends in ".book.txt", so it is no agent. Take off the ".txt".',
      );
    }
    return readText(resolve(this.projectDir, path), TOO_LARGE);
  }

  readImport(path: string): string {
    const found = this.locate(path);
    if (!found) throw new Fault('not-found', 'file_not_found', this.#missing(path));

    try {
      return readText(found, 'The file is larger than the limit of 1 MiB. Name it in KNOWLEDGE instead.');
    } catch (error) {
      throw new Fault('invalid', 'unreadable_file', `"${path}" cannot be imported. ${messageOf(error)}`);
    }
  }

  exists(path: string): boolean {
    return locate(resolve(this.projectDir, path)) !== null;
  }

  knowledgeProblem(path: string, contentProblem?: (path: string) => string | null): string | null {
    const found = this.locate(path);
    if (!found) return this.#missing(path);

    try {
      accessSync(found, constants.R_OK);
      const problem = contentProblem?.(path) ?? (statSync(found).isDirectory() ? null : formatProblem(path));
      return problem && `"${path}": ${problem}`;
    } catch (error) {
      return `"${path}": ${unreadable(error).message}`;
    }
  }

  #walk(folder: string): string[] {
    const absolute = resolve(this.projectDir, folder);
    let entries: Dirent[];
    try {
      // Links may lead to one folder twice, or in a circle.
      const real = realpathSync.native(absolute);
      if (this.#walked.has(real)) return [];

      this.#walked.add(real);
      entries = readdirSync(absolute, { withFileTypes: true });
    } catch (error) {
      // Listed as a book, a folder that cannot be read gets an error of its own.
      return codeOf(error) === 'EACCES' ? [folder] : [];
    }

    this.folders.add(absolute);
    return entries.flatMap((entry) => {
      // Editors and archivers leave ".#name.book", "._name.book" and "~$name.book" beside the real one.
      if (/^(?:\.|~\$|node_modules$|__MACOSX$)/.test(entry.name)) return [];

      const path = posix.join(folder, entry.name);
      if (!entry.isDirectory() && (/\.book$/i.test(entry.name) || SAVED_AS_TEXT.test(entry.name)))
        return [path];
      return entry.isDirectory() || entry.isSymbolicLink() ? this.#walk(path) : [];
    });
  }

  /** Also notes the folder in which the file would appear or change. */
  locate(path: string): string | null {
    const absolute = resolve(this.projectDir, path);
    const folder = locate(dirname(absolute));

    if (folder) this.folders.add(folder);
    return locate(absolute);
  }

  #missing(path: string): string {
    const absolute = resolve(this.projectDir, path);
    let guess: string | null = null;
    try {
      guess = nearest(basename(absolute), readdirSync(dirname(absolute)));
    } catch {
      // With no folder there is nothing to suggest.
    }

    const remedy = guess ? `Did you mean "${guess}"?` : "A path is read from the book's folder.";
    return `"${path}" does not exist. ${remedy}`;
  }
}

function readText(absolute: string, tooLarge: string): string {
  try {
    const entry = statSync(absolute);
    if (entry.isDirectory()) accessSync(absolute, constants.R_OK);
    if (!entry.isFile()) throw new Fault('invalid', 'not_a_file', 'It is not a regular file.');
    if (entry.size > MAX_FILE_BYTES) throw new Fault('too-large', 'file_too_large', tooLarge);

    return decodeText(readFileSync(absolute));
  } catch (error) {
    throw error instanceof Fault ? error : unreadable(error);
  }
}

function unreadable(error: unknown): Fault {
  const reasons: Record<string, string> = {
    EACCES: "Permission to read it is denied. Let the server's user read it.",
    ENOENT: 'It is gone, or is a link to nothing.',
  };
  return new Fault('invalid', 'unreadable_file', reasons[codeOf(error) ?? ''] ?? messageOf(error), {
    cause: error,
  });
}
