import { stripVTControlCharacters } from 'node:util';

/** Text that both databases store unchanged: PostgreSQL holds no NUL, and neither holds half a character. */
export function storable(text: string): string {
  return text.replace(/[\0\p{Surrogate}]/gu, '\uFFFD');
}

/** Text that cannot move a terminal's cursor or change its state. Keeps line feeds and tabs. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
}

/** At most `length` code units, ending in an ellipsis where it was cut. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/\p{Surrogate}$/u, '')}…`;
}

/** `count(2, 'turn')` is "2 turns". */
export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString('en-US')} ${noun}${amount === 1 ? '' : 's'}`;
}

/** Joins the parts that have any text, with a blank line between. */
export function paragraphs(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** A stretch of a text. It does not end in half a character, which a model's API would refuse. */
export function pageOf(text: string, offset: number, chars: number): string {
  return text.slice(offset, offset + chars).replace(/\p{Surrogate}$/u, '');
}
