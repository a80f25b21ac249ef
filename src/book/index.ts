import { type Compiled, Compiler } from './compile.ts';
import type { Diagnostic } from './diagnostic.ts';
import type { Keyword } from './keywords.ts';
import { mistake } from './mistake.ts';
import { parse } from './parse.ts';
import { Shelf, type Surroundings } from './shelf.ts';

export interface Commitment {
  /** The keyword's main name: `NOTE` for `NONCE`. */
  keyword: Keyword;
  /** Counted from 1. */
  line: number;
  /** Trimmed, with LF line ends. */
  content: string;
}

export interface ParsedBook {
  /** `null` if the text is no book at all, which the diagnostics explain. */
  name: string | null;
  slug: string | null;
  commitments: Commitment[];
  diagnostics: Diagnostic[];
}

const NOTHING_AROUND: Surroundings = {
  read(path) {
    throw mistake(
      `"${path}" cannot be read for a book that is compiled alone. Paste its text into the book.`,
    );
  },
  fetched: () => null,
  exists: () => false,
  knowledgeProblem: () => null,
  folderProblem: () => null,
  skillsAt: () => ({ problems: [], remarks: [] }),
  isOwnUrl: () => false,
};

/** Takes a book's text apart, without judging its commitments' values. Never throws. */
export function parseBook(text: string): ParsedBook {
  const { name, slug, blocks, diagnostics } = parse(text);
  const commitments = blocks.flatMap(({ keyword, line, content }) =>
    keyword ? [{ keyword, line, content }] : [],
  );

  return { name, slug, commitments, diagnostics };
}

/** Compiles a book that stands alone: no other book, file or URL is read. Never throws. */
export function compileBook(text: string): Compiled {
  const volume = { origin: 'this book', dir: '.', book: parse(text) };
  return new Compiler(new Shelf([volume], NOTHING_AROUND)).compile(volume);
}
