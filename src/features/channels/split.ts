import { type Run, textOf } from './rich-text.ts';

/** From the best place to end a message to the worst. */
const BREAKS = ['\n\n', '\n', '. ', ' '];

export interface Limits {
  /** In UTF-16 code units. */
  chars: number;
  /** How many styles may be applied in one message, counting each of a run's. */
  styles: number;
}

/** Cuts text into messages that are within the limits. A style goes on in the next, and no message is blank. */
export function split(runs: Run[], limits: Limits): Run[][] {
  const messages: Run[][] = [];
  const text = textOf(runs);

  for (let start = 0; start < text.length; ) {
    const room = roomIn(slice(runs, start, start + limits.chars), limits.styles);
    const end =
      start + room < text.length ? start + breakIn(text.slice(start, start + room + 1)) : text.length;

    const piece = text.slice(start, end);
    const [blankLines = ''] = /^\s*\n/.exec(piece) ?? [];
    if (piece.trim()) messages.push(slice(runs, start + blankLines.length, start + piece.trimEnd().length));
    start = end;
  }
  return messages;
}

/** The length of as many of the runs as have no more than that many styles. */
function roomIn(runs: Run[], styles: number): number {
  let [length, left] = [0, styles];
  for (const { text, ...style } of runs) {
    left -= Object.keys(style).length;
    if (left < 0) break;
    length += text.length;
  }
  return length;
}

/** Where to cut a text that is one unit too long. */
function breakIn(text: string): number {
  const room = text.length - 1;
  for (const sign of BREAKS) {
    const at = text.lastIndexOf(sign, room - sign.length);
    if (at > room / 2) return at + sign.length;
  }
  return new Intl.Segmenter().segment(text).containing(room)?.index || room;
}

function slice(runs: Run[], from: number, to: number): Run[] {
  const sliced: Run[] = [];
  let at = 0;
  for (const run of runs) {
    if (at >= to) break;
    const text = run.text.slice(Math.max(from - at, 0), to - at);
    if (text) sliced.push({ ...run, text });
    at += run.text.length;
  }
  return sliced;
}
