import type { Findings } from './diagnostic.ts';
import { type Keyword, keywordAt, SPELLINGS } from './keywords.ts';
import { quote } from './mistake.ts';
import { nearest } from './nearest.ts';

/** No keyword has two letters, while "AI" and "OK" begin many a sentence. */
const UPPER_CASE_WORD = /^\p{Lu}[\p{Lu}_]{2,}(?=[\s:]|$)/u;
const LONGEST_SPELLING = 30;

export function unknownWordAt(start: string): string | null {
  return UPPER_CASE_WORD.exec(start)?.[0] ?? null;
}

/** Stressed in prose, these are one letter off a keyword. */
const PLAIN_WORDS = ['AND', 'END', 'NOT', 'NONE', 'ONCE', 'THEN', 'FORM', 'TERM', 'CLOSE', 'CONTENT'];
const SETTING_IN_ANY_CASE =
  /^(?:permissions[\s:]+(?:read-only|ask|workspace|full)$|thinking[\s:]+(?:low|medium|x?high|max)$|harness[\s:]+[a-z-]+$|(?:budget|timeout)[\s:]+\$?\d.*[^.]$|schedule[\s:]+(?:every|[\d*@]).*[^.]$|notify[\s:]+(?:\$\w+|https?:\S+)$)/i;

/** Commitments are stacked with no blank line between, and one that is read as prose fails to hold an agent back. */
export function resemblesCommitment(start: string): boolean {
  const word = unknownWordAt(start);
  if (!word) return SETTING_IN_ANY_CASE.test(start);
  // Stricter than a suggestion, which would take IMPORTANT for IMPORT.
  return !PLAIN_WORDS.includes(word) && nearest(word, SPELLINGS.keys(), 4) !== null;
}

/** Warns of a line of prose that its writer may have meant as a commitment. It is read as part of `within`. */
export function warnOfLookalike(
  start: string,
  line: number,
  within: Keyword | null,
  findings: Findings,
): void {
  const word = unknownWordAt(start);
  const otherCase = keywordAt(start, 'any');

  if (otherCase) {
    const message = `${quote(otherCase.written)} is not in upper case, so it is read as prose.`;
    findings.add('warning', line, message, `For the keyword, write ${otherCase.keyword}.`);
  } else if (word) {
    const guess = guessKeyword(start);
    const fate = within ? `is part of the ${within} above` : 'reaches the agent as written';
    const message = `${quote(leadingWords(start, word))} is no keyword, so it ${fate}.`;
    findings.add('warning', line, message, guess ? `Did you mean ${guess}?` : undefined);
  }
}

/** "META" and "USE" only begin keywords, so the word after them is the unknown one. */
function leadingWords(start: string, word: string): string {
  return /^(?:META|USE)\s+\p{Lu}+(?=[\s:]|$)/u.exec(start)?.[0] ?? word;
}

function guessKeyword(start: string): string | null {
  const words = start.slice(0, LONGEST_SPELLING).split(/[\s:]+/);
  const spellings = [...SPELLINGS.keys()];

  for (const length of [3, 2, 1]) {
    const typed = words.slice(0, length).join(' ');
    if (typed !== typed.toUpperCase()) continue;

    const guess =
      nearest(typed, spellings) ??
      spellings.find((spelling) => length > 1 && spelling.startsWith(`${typed} `));
    if (guess) return guess;
  }
  return null;
}
