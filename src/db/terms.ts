import { stem as porterStem } from 'porter2';
import { fold } from '../book/slug.ts';

// Text is cut into terms here, not by the databases, so that both ignore case and diacritics alike and
// PostgreSQL needs no extension. A change to the terms needs a migration that empties the stored indexes.

const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]{0,39}/gu;
const ASCII_WORD = /[a-z\d]{1,40}/g;
/** Scripts written without spaces, which are indexed in pairs of characters. */
const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}]+/gu;
const ENDING = /(?<=...)(?:ing|ed|[aeiouy]*s|[aeiouyаеиоуыья]+)$/u;
const LONGEST_ROOT = 6;

/** English articles, pronouns, auxiliaries, conjunctions and the commonest prepositions. */
const FUNCTION_WORDS = new Set(
  `a an the this that these those any some each such there here i me my we us our you your he him his she her it its
  they them their what which who whom whose when where why how am is are was were be been being do does did have has
  had can could might must shall should will would and or but if so than then as also not no about at by for from
  in into of on to with s t`.split(/\s+/),
);
/** Common in any English prose, and rare in other languages. */
const SIGNS_OF_ENGLISH = new Set('the of and with that this from you have which'.split(' '));
const ENGLISH_SHARE = 0.03;

const MOST_REMEMBERED = 30_000;
/** V8 keeps a longer word as a slice of its whole text, which would then stay in memory. */
const LONGEST_REMEMBERED = 12;
const remembered = new Map<string, Terms>();

/** What a word is indexed under. Their marks keep them apart from each other, and from whole words. */
export interface Terms {
  /** Porter's, which is right for English. */
  stem: string;
  /** Rough but the same for any language: enough for "smlouvy" to find "smlouva". */
  root: string;
  isFunctionWord: boolean;
  isSignOfEnglish: boolean;
}

/** In order, with repeats; without case and diacritics. */
export function wordsOf(text: string): string[] {
  const folded = fold(text);
  if (!/\P{ASCII}/u.test(folded)) return folded.match(ASCII_WORD) ?? [];

  return folded.replace(UNSPACED, (run) => ` ${pairsOf([...run]).join(' ')} `).match(WORD) ?? [];
}

export function termsOfWord(word: string): Terms {
  const known = remembered.get(word);
  if (known) return known;

  const terms = {
    stem: `·${/^[a-z]+$/.test(word) ? porterStem(word) : word}`,
    root: `¬${rootOf(word)}`,
    isFunctionWord: FUNCTION_WORDS.has(word),
    isSignOfEnglish: SIGNS_OF_ENGLISH.has(word),
  };
  // Ids, hashes and times seldom come again, and would fill the memory of a server that runs for months.
  if (word.length > LONGEST_REMEMBERED || /\d/.test(word)) return terms;

  if (remembered.size === MOST_REMEMBERED) remembered.clear();
  remembered.set(word, terms);
  return terms;
}

/** All that a text is indexed under. */
export function termsOf(words: string[]): string[] {
  const all = words.map(termsOfWord);
  const terms = new Set(hasRoots(all) ? all.map(({ root }) => root) : []);

  for (const { stem, isFunctionWord } of all)
    terms.add(terms.has(stem) && !isFunctionWord ? repeated(stem) : stem);
  return [...terms];
}

/** The further term of a text that holds the stem more than once, since neither index keeps counts. */
export function repeated(stem: string): string {
  return `×${stem}`;
}

/** English has none, since they would take "internet" for "internal". */
export function hasRoots(text: Terms[]): boolean {
  return text.filter(({ isSignOfEnglish }) => isSignOfEnglish).length <= ENGLISH_SHARE * text.length;
}

function rootOf(word: string): string {
  if (word.length < 4 || /[\d\u{10000}-\u{10ffff}]/u.test(word)) return word;
  return word.replace(ENDING, '').slice(0, LONGEST_ROOT);
}

function pairsOf(characters: string[]): string[] {
  return characters.length === 1 ? characters : characters.slice(1).map((next, at) => characters[at] + next);
}
