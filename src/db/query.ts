import { tidy } from '../book/tidy.ts';
import { type Terms, termsOfWord, wordsOf } from './terms.ts';

const MOST_WORDS = 48;
/** Of a long message, the question is at one end or the other. */
const QUERY_ENDS = 1000;

/** The words to look for, once each and in their order. Of too many, the longest, which tend to be the rarest. */
export function wordsAsked(query: string): Terms[] {
  const text = tidy(
    query.length > 2 * QUERY_ENDS ? `${query.slice(0, QUERY_ENDS)} ${query.slice(-QUERY_ENDS)}` : query,
  );
  const all = wordsOf(text);

  // "IT" and "WHO" are names, unless all of it is in capitals.
  const names = /[a-z]/.test(text) ? wordsOf(text.match(/\b[A-Z]{2,}\b/g)?.join(' ') ?? '') : [];
  const telling = all.filter((word) => !termsOfWord(word).isFunctionWord || names.includes(word));

  const byStem = new Map((telling.length > 0 ? telling : all).map((word) => [termsOfWord(word).stem, word]));
  const words = [...byStem.values()];
  const kept = new Set(words.toSorted((a, b) => b.length - a.length).slice(0, MOST_WORDS));
  return words.filter((word) => kept.has(word)).map(termsOfWord);
}
