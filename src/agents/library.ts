import type { Definition } from '../book/definition.ts';
import type { Diagnostic } from '../book/diagnostic.ts';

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
  fetchBook?: (url: string) => Promise<string>;
  /** Unsaved text to use in place of, or beside, the files, by path. */
  drafts?: ReadonlyMap<string, string>;
}

/** Reads and resolves every book under `agents/`. A bad file becomes an entry with an error. */
export async function loadLibrary(_options: LibraryOptions): Promise<Library> {
  return { entries: [], folders: [] };
}
