import { storable } from '../base/text.ts';
import { type Diagnostic, Findings } from './diagnostic.ts';
import { Fences } from './fence.ts';
import { KEYWORDS, type Keyword, type KeywordMatch, keywordAt } from './keywords.ts';
import { reportLookalike, unknownWordAt } from './lookalikes.ts';
import { lostRestriction } from './restrictions.ts';
import { continuesCommand } from './secrets.ts';
import { slugOf } from './slug.ts';
import { reportStrayValue } from './stray-values.ts';
import { tidy } from './tidy.ts';

export const MAX_BOOK_BYTES = 1024 * 1024;
export const TOO_LARGE = 'The book is larger than the limit of 1 MiB. Move long text into KNOWLEDGE files.';

const LONGEST_NAME = 200;
const SETTING_IN_LOWER_CASE = /^(?:harness|thinking|timeout|schedule|budget|permissions|env|notify)[\s:]/;
/** A shorter line is a heading or a tagline. */
const LEAST_WRAPPED_WORDS = 6;
const REST_OF_SENTENCE = /^[.,;!?]|^ \p{Ll}+(?: |[.,;!?](?: |$))/u;
const PIPELINE_ITEM = /^[-*]\s+`?(?:PIPELINE\s+URL|INPUT\s+PARAMETER)\b/;

/** A commitment, or with no keyword a stretch of prose. */
export interface Block {
  keyword: Keyword | null;
  /** The keyword as the book spells it. */
  written: string;
  line: number;
  content: string;
  /** The line that the content starts on. */
  contentLine: number;
}

/** One book's own text, taken apart. */
export interface Book {
  /** `null` if the text is no book at all, which the diagnostics explain. */
  name: string | null;
  slug: string | null;
  nameLine: number;
  blocks: Block[];
  diagnostics: Diagnostic[];
}

interface Line {
  number: number;
  text: string;
  /** Without its indentation, or `null` inside a code fence. */
  start: string | null;
}

/** Never throws, and takes time in proportion to the text. */
export function parse(source: string): Book {
  if (isTooLarge(source)) return notABook(TOO_LARGE);

  const texts = tidy(storable(source)).split('\n');
  const nameAt = texts.findIndex(Boolean);
  if (nameAt < 0) return notABook("The book is empty. Write the agent's name on its first line.");

  const findings = new Findings();
  const lines = markCode(texts, nameAt + 1, findings);
  const pipelineItem = lines.find(({ start }) => start && PIPELINE_ITEM.test(start));
  if (pipelineItem) {
    const message = 'This is a pipeline book, an older format that defines no agent. Move it out of agents/.';
    return notABook(message, pipelineItem.number);
  }

  const letterCase = lines.some(({ start }) => start && keywordAt(start)) ? 'upper' : 'any';
  const nameLine = nameAt + 1;
  const name = readName(texts[nameAt] ?? '', letterCase);
  if (name.length > LONGEST_NAME || !slugOf(name)) {
    const message = `The first line must be the agent's name: up to ${LONGEST_NAME} characters, with a letter or digit.`;
    return notABook(message, nameLine);
  }
  if (keywordAt(name)) {
    const message = "The first line is the agent's name, so the keyword on it does not count.";
    findings.add(
      restricts(name) ? 'error' : 'warning',
      nameLine,
      message,
      'If the name is missing, add it above.',
    );
  }

  const blocks = readBlocks(lines, letterCase, findings);
  return { name, slug: slugOf(name), nameLine, blocks, diagnostics: findings.inOrder() };
}

export function notABook(message: string, line = 1): Book {
  return {
    name: null,
    slug: null,
    nameLine: line,
    blocks: [],
    diagnostics: [{ severity: 'error', line, message }],
  };
}

function isTooLarge(source: string): boolean {
  if (source.length * 3 <= MAX_BOOK_BYTES) return false;
  return source.length > MAX_BOOK_BYTES || new TextEncoder().encode(source).length > MAX_BOOK_BYTES;
}

function readName(line: string, letterCase: 'upper' | 'any'): string {
  // "Agent Smith" is a name in any book.
  const prefix = letterCase === 'upper' ? /^AGENT:? / : /^(?:AGENT|agent):? /;
  return line.trim().replace(/\s+/g, ' ').replace(/^#+ /, '').replace(prefix, '');
}

function markCode(texts: string[], from: number, findings: Findings): Line[] {
  const fences = new Fences();
  let openedOn = 0;

  const lines = texts.slice(from).map((text, at) => {
    const number = from + at + 1;
    if (!fences.isOpen) openedOn = number;
    return { number, text, start: fences.take(text) ? null : text.trimStart() };
  });

  if (fences.isOpen) {
    const hidesRestriction = texts.slice(openedOn).some((text) => restricts(text.trimStart()));
    const message = 'This code fence is never closed, so no keyword below it counts.';
    findings.add(hidesRestriction ? 'error' : 'warning', openedOn, message, 'Close it.');
  }
  return lines;
}

/** The first keyword in a text, outside its code fences, that would hold an agent back if the text were a book. */
export function firstRestrictionIn(text: string): Keyword | undefined {
  const line = markCode(text.split('\n'), 0, new Findings()).find(({ start }) => start && restricts(start));
  return keywordAt(line?.start ?? '')?.keyword;
}

/** Whether a line would hold the agent back, if it stood where keywords count. */
function restricts(start: string): boolean {
  const line = { start, previous: '', next: '', within: null, standsAlone: true };
  return keywordAt(start) !== null && lostRestriction(line) !== null;
}

function readBlocks(lines: Line[], letterCase: 'upper' | 'any', findings: Findings): Block[] {
  const blocks: Block[] = [];
  let open: Block | null = null;
  let beginsParagraph = true;
  /** The last line so far of a `USE MCP` command, or of the blank lines below it. */
  let commandEnd = -1;

  for (const [at, { number, text, start }] of lines.entries()) {
    const sentence: string = open?.keyword === null ? (lines[at - 1]?.text ?? '') : '';
    const match: KeywordMatch | null = countingKeyword(
      { number, text, start },
      letterCase,
      sentence,
      findings,
    );
    const isRule = start !== null && isHorizontalRule(start);

    if (start && !match && number === commandEnd + 1 && continuesCommand(start)) {
      const message = 'USE MCP takes one line, so this one is left out.';
      const remedy = 'Put all its arguments and options on that line.';
      findings.add('warning', number, message, remedy);
      commandEnd = number;
      continue;
    }

    if (start && match) {
      const content = start
        .slice(match.written.length)
        .trimStart()
        .replace(/^:(?![-)(])/, '')
        .trimStart();
      open = { keyword: match.keyword, written: match.written, line: number, content, contentLine: number };
      blocks.push(open);
    } else if (isRule) {
      open = null;
    } else {
      // Among keywords in lower case, "permissions read-only" is no prose wherever it stands.
      const isSuspect = beginsParagraph || (letterCase === 'any' && SETTING_IN_LOWER_CASE.test(text));
      const above = blocks.at(-1);
      if (start && !open && above?.contentLine === number - 1)
        reportStrayValue(above, start, number, findings);
      if (start && beginsParagraph && unknownWordAt(start)) open = null;
      if (start) {
        const standsAlone = beginsParagraph || !open || (open.keyword !== null && open.line === number - 1);
        const around = { previous: lines[at - 1]?.start ?? '', next: textBelow(lines, at) };
        reportLookalike(
          { start, ...around, within: open?.keyword ?? null, standsAlone },
          number,
          isSuspect,
          findings,
        );
      }

      if (open?.content) open.content += `\n${text}`;
      else if (open) Object.assign(open, { content: text, contentLine: number });
      else if (text) {
        open = { keyword: null, written: '', line: number, content: text, contentLine: number };
        blocks.push(open);
      }
    }

    if (open?.keyword === 'USE MCP' || (!text && number === commandEnd + 1)) commandEnd = number;
    if (open?.keyword && open.content && KEYWORDS[open.keyword].isOneLine) open = null;
    beginsParagraph = text === '' || isRule;
  }

  for (const block of blocks) block.content = block.content.trim();
  return blocks;
}

function textBelow(lines: Line[], at: number): string {
  return lines[at + 1]?.start || lines[at + 2]?.start || '';
}

/** `prose` is the line above, if that belongs to no commitment. */
function countingKeyword(
  { start, number }: Line,
  letterCase: 'upper' | 'any',
  prose: string,
  findings: Findings,
): KeywordMatch | null {
  const match = start ? keywordAt(start, letterCase) : null;
  if (!start || !match || letterCase === 'upper') return match;
  if (KEYWORDS[match.keyword].isOwn) return null;

  // A sentence that is wrapped before such a word as "comment" or "closed" only goes on.
  const isOpen =
    /^[^#].*[\p{L}\d,]$/u.test(prose) && prose.split(' ', LEAST_WRAPPED_WORDS).length === LEAST_WRAPPED_WORDS;
  if (!isOpen || !REST_OF_SENTENCE.test(start.slice(match.written.length))) return match;

  const message = `"${match.written}" goes on with the sentence above, so it is not read as a keyword.`;
  findings.add(
    'warning',
    number,
    message,
    'For the keyword, leave a blank line above it. For prose, wrap the line elsewhere.',
  );
  return null;
}

function isHorizontalRule(start: string): boolean {
  return /^[-*_]/.test(start) && /^(?:-{3,}|\*{3,}|_{3,})$/.test(start.replace(/\s/g, ''));
}
