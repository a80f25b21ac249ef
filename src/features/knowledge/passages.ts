/** Long enough to hold a fact with its context, and short enough that a small model can be given several. */
const LONGEST = 1500;
const SHORTEST = 600;
/** The best place to cut comes first. */
const BREAKS = ['\n#', '\n\n', '\n', '. ', '。', ' '];

export interface Passage {
  /** Counted from 1, in a document that has pages. */
  page: number | null;
  text: string;
}

/** Cuts a document at headings, paragraphs or sentences. Joined again, the passages are its text. */
export function* passagesOf(pages: string[]): Generator<Passage> {
  for (const [at, pageText] of pages.entries()) {
    const page = pages.length > 1 ? at + 1 : null;
    const text = pageText && at < pages.length - 1 ? `${pageText}\n\n` : pageText;

    for (let start = 0; start < text.length; ) {
      const end = start + lengthOfFirst(text.slice(start, start + LONGEST + 1));
      yield { page, text: text.slice(start, end) };
      start = end;
    }
  }
}

function lengthOfFirst(text: string): number {
  if (text.length <= LONGEST) return text.length;

  for (const mark of BREAKS) {
    const at = text.lastIndexOf(mark, LONGEST - mark.length);
    if (at >= SHORTEST) return at + (mark === '\n#' ? 1 : mark.length);
  }
  return /\p{Surrogate}$/u.test(text.slice(0, LONGEST)) ? LONGEST - 1 : LONGEST;
}
