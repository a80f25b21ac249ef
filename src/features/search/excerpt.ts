import { plainText } from '../../base/plain-text.ts';
import { clip } from '../../base/text.ts';
import { wordsOf } from '../../db/terms.ts';

const CHARS_BEFORE = 40;
const CHARS_AFTER = 160;
/** Markdown is slow to parse, so only this much on either side of the match is. */
const CHARS_PARSED = 1000;

export interface Excerpt {
  before: string;
  match: string;
  after: string;
}

/** Around the first place where the longest word occurs. */
export async function excerptOf(text: string, words: string[], isMarkdown: boolean): Promise<Excerpt> {
  const [sought = ''] = words.toSorted((a, b) => b.length - a.length);
  const asWritten = (): Excerpt => around(text.replace(/\s+/g, ' ').trim(), sought, false);
  if (!isMarkdown) return asWritten();

  const found = find(text, sought);
  const at = found?.index ?? 0;
  const from = startBefore(text, at);
  const plain = around(await plainText(clip(text.slice(from), at - from + CHARS_PARSED)), sought, from > 0);
  // The word may be only in a link's address.
  return found && !plain.match ? asWritten() : plain;
}

/** Where a block or at least a line begins, if one is near, since marks are read from there. */
function startBefore(text: string, at: number): number {
  if (at <= CHARS_PARSED) return 0;

  const lead = text.slice(at - CHARS_PARSED, at);
  const gap = ['\n\n', '\n', ' '].find((it) => lead.includes(it));
  return gap ? at - CHARS_PARSED + lead.indexOf(gap) : at;
}

function around(flat: string, sought: string, isCut: boolean): Excerpt {
  const found = find(flat, sought);
  if (!found) return { before: '', match: '', after: clip(flat, CHARS_AFTER) };

  const { match, index } = found;
  const isFar = index > CHARS_BEFORE;
  const lead = flat.slice(Math.max(0, index - CHARS_BEFORE), index);
  const before = (isFar || isCut ? '…' : '') + (isFar ? lead.replace(/^\S* |^\p{Surrogate}/u, '') : lead);
  return { before, match, after: clip(flat.slice(index + match.length), CHARS_AFTER) };
}

function find(text: string, sought: string): { match: string; index: number } | undefined {
  for (const { 0: match, index } of text.matchAll(/[\p{L}\p{N}\p{M}]{1,40}/gu)) {
    if (wordsOf(match).some((word) => word.startsWith(sought))) return { match, index };
  }
  return undefined;
}
