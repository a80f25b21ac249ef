import { fold } from '../book/slug.ts';

// Text is cut into terms here, not by the databases, so that both ignore case and diacritics alike and
// PostgreSQL needs no extension.

const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]{0,39}/gu;
const ASCII_WORD = /[a-z\d]{1,40}/g;
/** Scripts written without spaces, which are indexed in pairs of characters. */
const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}]+/gu;
const ENDING = /(?<=...)(?:ing|ed|[aeiouy]*s|[aeiouyаеиоуыья]+)$/u;
const LONGEST_STEM = 6;

/** In order, with repeats; without case and diacritics. */
export function wordsOf(text: string): string[] {
  const folded = fold(text);
  if (!/\P{ASCII}/u.test(folded)) return folded.match(ASCII_WORD) ?? [];

  return folded.replace(UNSPACED, (run) => ` ${pairsOf([...run]).join(' ')} `).match(WORD) ?? [];
}

/** Rough but the same for any language: enough for "policies" to find "policy", and "smlouvy" "smlouva". */
export function stemOf(word: string): string {
  if (word.length < 4 || /[\d\u{10000}-\u{10ffff}]/u.test(word)) return word;
  return word.replace(ENDING, '').slice(0, LONGEST_STEM);
}

/** Each word is a term, and so is its stem: an exact match then counts twice. */
export function termsOf(words: Iterable<string>): string[] {
  const terms = new Set(words);
  for (const word of [...terms]) terms.add(stemOf(word));
  return [...terms];
}

function pairsOf(characters: string[]): string[] {
  return characters.length === 1 ? characters : characters.slice(1).map((next, at) => characters[at] + next);
}
