import type { Definition } from '../definition.ts';
import type { Findings } from '../diagnostic.ts';
import type { Draft } from '../draft.ts';
import type { Keyword } from '../keywords.ts';
import { quote } from '../mistake.ts';
import type { Block } from '../parse.ts';
import { pathFrom } from '../references.ts';
import type { Shelf, Volume } from '../shelf.ts';

/** What a commitment does to an agent: to that of its own book, and to each that inherits it. */
export type Effect = (draft: Draft) => void;

export interface Place {
  block: Block;
  /** Its place among the blocks of its book. */
  at: number;
  volume: Volume;
  /** The folder that paths resolve from. */
  dir: string;
  shelf: Shelf;
  findings: Findings;
}

/** Reads a commitment's content, once however many books inherit it. Throws a `Fault` if it is wrong. */
export type Reader = (content: string, place: Place) => Effect;
export type Readers = Partial<Record<Keyword, Reader>>;

export const NO_EFFECT: Effect = () => {};

export function set(changes: Partial<Definition>): Effect {
  return ({ definition }) => Object.assign(definition, changes);
}

/** For a line that turns out to be a sentence which merely begins like a keyword. */
export function asProse({ written, content }: Block): Effect {
  return (draft) => draft.say('Prose', `${written} ${content}`.trim());
}

/** The first line, and the rest. */
export function splitFirstLine(content: string): [string, string] {
  const end = content.indexOf('\n');
  return end < 0 ? [content, ''] : [content.slice(0, end), content.slice(end + 1).trim()];
}

/** Only a warning, since it may be there by the time that it is needed. */
export function warnIfMissing(written: string, { block, dir, shelf, findings }: Place): void {
  if (shelf.around.exists(pathFrom(dir, written))) return;
  findings.add(
    'warning',
    block.line,
    `${quote(written)} does not exist.`,
    "Paths start from the book's folder.",
  );
}
