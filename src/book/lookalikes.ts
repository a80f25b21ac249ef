import type { Findings } from './diagnostic.ts';
import { type Keyword, keywordAt, SPELLINGS } from './keywords.ts';
import { isListItem, withoutMarkup } from './markup.ts';
import { quote } from './mistake.ts';
import { nearest } from './nearest.ts';
import { lostRestriction, type ProseLine } from './restrictions.ts';
import { isTechnical } from './secrets.ts';

/** No keyword has two letters, while "AI" and "OK" begin many a sentence. */
const UPPER_CASE_WORD = /^\p{Lu}[\p{Lu}_]{2,}(?=[\s:]|$)/u;
const LONGEST_SPELLING = 30;

export function unknownWordAt(start: string): string | null {
  return UPPER_CASE_WORD.exec(start)?.[0] ?? null;
}

/** Stressed in prose, these are one letter off a keyword. */
const PLAIN_WORDS = ['AND', 'END', 'NOT', 'NONE', 'ONCE', 'THEN', 'FORM', 'TERM', 'CLOSE', 'CONTENT'];
const SETTING_IN_ANY_CASE =
  /^(?:permissions[\s:]+full$|thinking[\s:]+(?:low|medium|x?high|max)$|harness[\s:]+[a-z-]+(?: model=\S+)?$|(?:budget|timeout)[\s:]+\$?\d.*[^.]$|schedule[\s:]+(?:every|[\d*@]).*[^.]$|notify[\s:]+(?:\$\w+|https?:\S+)$)/i;

const TOOL_IN_ANY_CASE =
  /^(?:use (?:browser|search engine)$|(?:use )?(?:mcp|project):? (?:https?:\/\/|\.{1,2}\/|npx |uvx )|meta visibility:? \w+$)/i;
const SETTING_IN_LOWER_CASE =
  /^(?:(?:harness|env|model):? [\w./:-]+(?: \w+=\S+)*|allow:? [a-z]+(?: [\w:.-]+){0,2}(?<!\.))$/;
/** A word in capitals, then what no sentence goes on with: an option, a path, an address or a variable. */
const UNKNOWN_SETTING = /^\p{Lu}{3,}(?: \p{Lu}+)?:? (?:[a-z]+ )?(?:[a-z]+=\S|\.{1,2}\/|\$[A-Z_]{2})/u;

/** Markdown stresses these all the time, and as prose they do what their writer meant. */
const AT_HOME_IN_PROSE: Keyword[] = ['NOTE', 'SAMPLE', 'AVOID', 'EXPECT', 'WHEN', 'OPEN', 'CLOSED', 'DELETE'];
/** These also begin sentences. */
const VERBS: Keyword[] = [
  'ALLOW',
  'NOTIFY',
  'SCHEDULE',
  'FROM',
  'IMPORT',
  'FORMAT',
  'MESSAGE',
  'BUDGET',
  'THINKING',
];
const SENTENCE = /[.!?]$|\b(?:the|an|to|is|are|your?|them|if|for|on)\b /i;

/** Reports a line of prose that was probably meant as a commitment. With `isSuspect`, any likeness is enough. */
export function reportLookalike(
  line: ProseLine,
  number: number,
  isSuspect: boolean,
  findings: Findings,
): void {
  const { start, within } = line;
  const lost = findings.hasRoom('error') ? lostRestriction(line) : null;
  if (lost) {
    findings.add(lost.isCertain ? 'error' : 'warning', number, lost.message, lost.suggestion);
    return;
  }

  const plain = withoutMarkup(start);
  const keyword = disguisedKeyword(plain, line);
  if (keyword) {
    const fate = within ? `part of the ${within} above` : 'prose';
    const hasSecret =
      (keyword === 'USE MCP' || keyword === 'ENV') && isTechnical(plain.replace(/^[A-Z ]+=/, ''));
    const isHiddenRule = keyword === 'RULE' && hides(within);
    findings.add(
      hasSecret || isHiddenRule ? 'error' : 'warning',
      number,
      `This line looks like ${keyword}, but is read as ${fate}.`,
      `For the keyword, write ${keyword} in capitals at the start of the line, with no Markdown.`,
    );
  } else if (findings.hasRoom('warning') && (isSuspect || resemblesCommitment(start))) {
    warnOfLookalike(start, number, within, findings);
  }
}

/** The keyword that a line would open if it were in capitals, or had no Markdown. */
function disguisedKeyword(plain: string, { start, next, within }: ProseLine): Keyword | null {
  const spaced = plain.replace(/^([A-Za-z ]+)[=：]/, '$1: ');
  const match = keywordAt(spaced, 'any');
  if (!match) return null;

  const { keyword, written } = match;
  // The items of a list have no full stop to show that they are prose.
  const mayBeFact =
    isListItem(start) && (keyword === 'BUDGET' || keyword === 'TIMEOUT' || SENTENCE.test(plain));
  if (TOOL_IN_ANY_CASE.test(spaced) || (!mayBeFact && SETTING_IN_ANY_CASE.test(spaced))) return keyword;
  if (written !== written.toUpperCase()) {
    return SETTING_IN_LOWER_CASE.test(start) && !SENTENCE.test(start) ? keyword : null;
  }

  const value = spaced.slice(written.length).replace(/^[ :|]+/, '');
  if (AT_HOME_IN_PROSE.includes(keyword) || (VERBS.includes(keyword) && SENTENCE.test(value))) return null;
  if (value || written.includes(' ') || hides(within)) return keyword;

  // A bare heading over sentences is just a heading.
  return /^\S*[^\s.:]$|^every \d/.test(withoutMarkup(next)) ? keyword : null;
}

/** Whether a commitment's text is kept out of the instructions. */
function hides(keyword: Keyword | null): boolean {
  return keyword === 'NOTE' || keyword === 'MESSAGE SUFFIX' || !!keyword?.startsWith('META ');
}

/** Commitments are stacked with no blank line between, so one may stand in the middle of a paragraph. */
function resemblesCommitment(start: string): boolean {
  const word = unknownWordAt(start);
  if (!word) return false;
  if (UNKNOWN_SETTING.test(start)) return true;

  // Stricter than a suggestion, which would take IMPORTANT for IMPORT.
  return !PLAIN_WORDS.includes(word) && nearest(word, SPELLINGS.keys(), 4) !== null;
}

/** Warns of a line of prose that its writer may have meant as a commitment. It is read as part of `within`. */
function warnOfLookalike(start: string, line: number, within: Keyword | null, findings: Findings): void {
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
