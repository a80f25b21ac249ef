import { Ranking } from '../../db/ranking.ts';
import type { Entry } from './entries.ts';

export function listOf(entries: Entry[]): string {
  return entries.map(lineOf).join('\n');
}

/** The best first and, of those that match alike, the newest. */
export function bearingOn(entries: Entry[], query: string): Entry[] {
  return new Ranking(entries.toReversed(), ({ text }) => text).byQuery(query).best();
}

/** All, if they fit in that many characters. Otherwise up to half goes to the message's, and the rest to the newest. */
export function selectFor(entries: Entry[], message: string, room: number): Entry[] {
  if (fitting(entries, room).length === entries.length) return entries;

  const relevant = fitting(bearingOn(entries, message), room / 2);
  const chosen = fitting([...new Set([...relevant, ...entries.toReversed()])], room);
  return chosen.sort((a, b) => a.number - b.number);
}

/** Those from the start that fit, and always the first. */
export function fitting(entries: Entry[], room: number): Entry[] {
  let left = room;
  const end = entries.findIndex((entry) => {
    left -= lineOf(entry).length + 1;
    return left < 0;
  });
  return entries.slice(0, end < 0 ? undefined : Math.max(end, 1));
}

function lineOf({ number, text }: Entry): string {
  return `[${number}] ${text.replaceAll('\n', '\n    ')}`;
}
