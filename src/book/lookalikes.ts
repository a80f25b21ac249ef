import type { Findings } from './diagnostic.ts';
import { keywordAt, SPELLINGS } from './keywords.ts';
import { quote } from './mistake.ts';
import { nearest } from './nearest.ts';

/** No keyword has two letters, while "AI" and "OK" begin many a sentence. */
const UPPER_CASE_WORD = /^\p{Lu}[\p{Lu}_]{2,}(?=[\s:]|$)/u;
const LONGEST_SPELLING = 30;

export function unknownWordAt(start: string): string | null {
  return UPPER_CASE_WORD.exec(start)?.[0] ?? null;
}

const SETTINGS = ['HARNESS', 'THINKING', 'TIMEOUT', 'SCHEDULE', 'BUDGET', 'PERMISSIONS', 'NOTIFY'];
const PERMISSIONS_IN_ANY_CASE = /^permissions[\s:]+(?:read-only|ask|workspace|full)$/i;

/** Settings are stacked with no blank line between, and one that is read as prose fails to hold an agent back. */
export function resemblesSetting(start: string): boolean {
  const word = unknownWordAt(start);
  return word ? nearest(word, SETTINGS) !== null : PERMISSIONS_IN_ANY_CASE.test(start);
}

/** Warns of a line of prose that its writer may have meant as a commitment. */
export function warnOfLookalike(start: string, line: number, findings: Findings): void {
  if (!findings.hasRoom('warning')) return;

  const word = unknownWordAt(start);
  const otherCase = keywordAt(start, 'any');

  if (otherCase) {
    const message = `${quote(otherCase.written)} is not in upper case, so it is read as prose.`;
    findings.add('warning', line, message, `For the keyword, write ${otherCase.keyword}.`);
  } else if (word) {
    const guess = guessKeyword(start);
    const message = `${quote(leadingWords(start, word))} is no keyword, so it reaches the agent as written.`;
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
