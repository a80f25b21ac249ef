import { Fault } from '../base/errors.ts';
import { Fences, fenceOpenedBy } from './fence.ts';

export interface TranscriptMessage {
  /** As written after the `@`. Compare it ignoring case. */
  speaker: string;
  text: string;
}

const HEADER = /^(?:MESSAGE|ANSWER)\s+@(\S.*)$/s;
const HEADER_IN_ANY_CASE = new RegExp(HEADER, 'is');

// Outside a code fence, three kinds of line mean something: a header, a fence's opening and, at a message's
// ends, a blank. A backslash before one makes it plain text, and so does one more before such backslashes.

/** Throws a `Fault` if there is text before the first header. */
export function readTranscript(transcript: string): TranscriptMessage[] {
  const text = transcript.trimStart();
  // The first line shows how the file was saved. Where it ends in LF, any CR belongs to a message.
  const lines = text.split(/^[^\r\n]*\r/.test(text) ? /\r\n?|\n/ : '\n');
  const header = HEADER.test(lines[0]?.trim() ?? '') ? HEADER : HEADER_IN_ANY_CASE;

  const messages: { speaker: string; lines: string[] }[] = [];
  const fences = new Fences();
  for (const line of text ? lines : []) {
    const speaker = fences.take(line) ? undefined : header.exec(line.trim())?.[1];
    const current = messages.at(-1);

    if (speaker) messages.push({ speaker, lines: [] });
    else if (current) current.lines.push(line);
    else throw noHeader();
  }
  return messages.map(({ speaker, lines }) => ({ speaker, text: readBody(lines) }));
}

export function writeTranscript(messages: readonly TranscriptMessage[]): string {
  return messages
    .map(({ speaker, text }) => `MESSAGE @${speaker.trim().replace(/[\r\n]+/g, ' ')}\n${writeBody(text)}`)
    .join('\n');
}

function readBody(lines: string[]): string {
  const hasText = (line: string): boolean => line.trim() !== '';
  const fences = new Fences();

  return lines
    .slice(lines.findIndex(hasText), lines.findLastIndex(hasText) + 1)
    .map((line) => (!fences.take(line) && isEscaped(line) ? line.slice(1) : line))
    .join('\n');
}

function writeBody(text: string): string {
  if (text === '') return '';

  const lines = text.split('\n');
  const unclosedAt = unclosedFenceAt(lines);
  const fences = new Fences();

  const written = lines.map((line, at) => {
    if (at < unclosedAt && fences.take(line)) return line;

    const isAtEnd = at === 0 || at === lines.length - 1;
    const needsEscape = line.trim() === '' ? isAtEnd : hasMeaning(line) || isEscaped(line);
    return needsEscape ? `\\${line}` : line;
  });
  return `${written.join('\n')}\n`;
}

/** A fence left open would swallow the next header, so from there on nothing is written as code. */
function unclosedFenceAt(lines: string[]): number {
  const fences = new Fences();
  let openedAt = 0;

  lines.forEach((line, at) => {
    if (!fences.isOpen) openedAt = at;
    fences.take(line);
  });
  return fences.isOpen ? openedAt : lines.length;
}

function hasMeaning(line: string): boolean {
  const text = line.trim();
  return text === '' || HEADER.test(text) || fenceOpenedBy(text) !== null;
}

function isEscaped(line: string): boolean {
  return line.startsWith('\\') && hasMeaning(line.replace(/^\\+/, ''));
}

function noHeader(): Fault {
  const message = 'The transcript does not start with a header. Make its first line "MESSAGE @User".';
  return new Fault('invalid', 'invalid_transcript', message);
}
