/** Long enough to hold a fact with its context, and short enough that a small model can be given several. */
const LONGEST = 1500;
const SHORTEST = 600;
/** The best place to cut comes first. */
const BREAKS = ['\n#', '\n\n', '\n', '. ', '。', ' '];
const LONGEST_HEADER = 4000;
/** A table's first row, with the rule under it. */
const HEADER = /^\|.*\n\| ?:?-[-:| ]*\n/gm;
const HEADING = /^#{1,6} .{1,200}\n/gm;

export interface Passage {
  /** Counted from 1, in a document that has pages. */
  page: number | null;
  text: string;
}

/**
 * Cuts a document at headings, paragraphs or sentences. A passage that goes on with a table begins with that table's
 * heading and header again, since its rows mean nothing without them.
 */
export function* passagesOf(pages: string[]): Generator<Passage> {
  for (const [at, pageText] of pages.entries()) {
    const page = pages.length > 1 ? at + 1 : null;
    const text = pageText && at < pages.length - 1 ? `${pageText}\n\n` : pageText;

    for (let start = 0, last = ''; start < text.length; ) {
      const end = start + lengthWithHeader(text.slice(start, start + LONGEST + LONGEST_HEADER));
      last = repeatedAfter(last) + text.slice(start, end);
      yield { page, text: last };
      start = end;
    }
  }
}

/** The document again, with the number of each page before it. */
export function joinPassages(passages: Passage[]): string {
  const parts = passages.map(({ page, text }, at) => {
    const before = passages[at - 1];
    if (before?.page !== page) return page === null ? text : `[Page ${page}]\n${text}`;

    const repeated = repeatedAfter(before.text);
    return text.startsWith(repeated) ? text.slice(repeated.length) : text;
  });
  return parts.join('');
}

function repeatedAfter(passage: string): string {
  const header = [...passage.matchAll(HEADER)].at(-1);
  if (!header || passage.includes('\n\n', header.index)) return '';

  const heading = passage.slice(0, header.index).match(HEADING)?.at(-1) ?? '';
  return heading + header[0];
}

/** A header is never cut, however wide its table is. */
function lengthWithHeader(text: string): number {
  const length = lengthOfFirst(text);
  const header = [...text.matchAll(HEADER)].findLast(({ index }) => index < length);
  return Math.max(length, header ? header.index + header[0].length : 0);
}

function lengthOfFirst(text: string): number {
  if (text.length <= LONGEST) return text.length;

  for (const mark of BREAKS) {
    const at = text.lastIndexOf(mark, LONGEST - mark.length);
    if (at >= SHORTEST) return at + (mark === '\n#' ? 1 : mark.length);
  }
  return /\p{Surrogate}$/u.test(text.slice(0, LONGEST)) ? LONGEST - 1 : LONGEST;
}
