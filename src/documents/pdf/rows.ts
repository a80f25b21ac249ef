import { tagged } from '../marks.ts';

/** Text at a place on the page. The baseline is that of its last line, and is measured downwards. */
export interface Box {
  text: string;
  left: number;
  right: number;
  baseline: number;
  size: number;
}

/** Text that stands side by side. A line of prose is a row with one cell. */
export interface Row {
  cells: Box[];
  /** The baselines of its first and last line. */
  top: number;
  bottom: number;
  size: number;
}

/** In font sizes: a wider gap parts two words, and two cells. */
const WORD_GAP = 0.1;
const CELL_GAP = 0.8;
/** In font sizes: the lines of one cell are closer than this. */
const LEADING = 1.5;
/** In font sizes: a superscript is smaller than the first, and stands higher than the second. */
const RAISED_SIZE = 0.85;
const RAISED_BY = 0.2;
const MOST_LINES_IN_A_CELL = 8;
const LIST_LABEL = /^(?:[^\p{L}\p{N}]|\(?(?:\d{1,3}|[a-z]|[ivx]+)[.)]|\d+(?:\.\d+)+\.)$/iu;

/** Keeps the order in which the page was drawn, since that is the order of reading where there are columns. */
export function rowsOf(boxes: Box[]): Row[] {
  const rows: Row[] = [];

  for (const line of linesOf(boxes)) {
    const start = rowThatGoesOn(rows, line);
    rows.push(start < 0 ? line : joined([...rows.splice(start), line]));
  }
  return rows;
}

export function overlap(a: Pick<Box, 'left' | 'right'>, b: Pick<Box, 'left' | 'right'>): boolean {
  return a.left < b.right && b.left < a.right;
}

function linesOf(boxes: Box[]): Row[] {
  const lines: Row[] = [];

  for (const box of boxes) {
    const line = lines.at(-1);
    const last = line?.cells.at(-1);
    const size = Math.max(box.size, line?.size ?? 0);

    if (!line || !last || Math.abs(box.baseline - line.top) > 0.6 * size) {
      lines.push({ cells: [{ ...box }], top: box.baseline, bottom: box.baseline, size: box.size });
      continue;
    }

    const gap = Math.max(box.left - last.right, last.left - box.right) / size;
    if (gap > CELL_GAP) line.cells.push({ ...box });
    else if (gap > WORD_GAP) extend(last, box, ' ');
    else extend(last, { ...box, text: tagged(box.text, { isRaised: isRaisedIn(line, box) }) }, '');
  }

  for (const { cells } of lines) {
    const [label, item] = cells;
    if (label && item && cells.length === 2 && LIST_LABEL.test(label.text)) {
      extend(label, item, ' ');
      cells.pop();
    }
  }
  return lines;
}

function isRaisedIn({ top, size }: Row, box: Box): boolean {
  return box.size < RAISED_SIZE * size && top - box.baseline > RAISED_BY * size;
}

/**
 * A table is drawn cell by cell, so after a cell of several lines the next one begins higher up, and to the right.
 * Gives the first of the lines so far that share a row with this one, or -1.
 */
function rowThatGoesOn(rows: Row[], line: Row): number {
  const left = Math.min(...line.cells.map((cell) => cell.left));
  const isLeft = (row: Row | undefined): row is Row => !!row?.cells.every(({ right }) => right <= left);

  const last = rows.at(-1);
  if (!isLeft(last) || line.top > last.bottom - 0.3 * line.size) return -1;

  let start = rows.length - 1;
  while (isLeft(rows[start - 1]) && wraps(rows[start - 1], rows[start])) {
    if (rows.length - --start > MOST_LINES_IN_A_CELL) return -1;
  }

  // Where cells are centred, a tall one begins above its neighbours.
  const rise = ((rows[start]?.top ?? 0) - line.top) / line.size;
  return rise < (line.cells.length > 1 ? 0.3 : MOST_LINES_IN_A_CELL / 2) ? start : -1;
}

function wraps(above: Row | undefined, below: Row | undefined): boolean {
  const [cell, [rest, other] = []] = [above?.cells.at(-1), below?.cells];
  return (
    !!cell &&
    !!rest &&
    !other &&
    overlap(cell, rest) &&
    Math.abs(rest.baseline - cell.baseline) < LEADING * rest.size
  );
}

function joined(lines: Row[]): Row {
  const cells: Box[] = [];

  for (const box of lines.flatMap((line) => line.cells)) {
    const above = cells.find((cell) => overlap(cell, box));
    if (above) extend(above, box, ' ');
    else cells.push(box);
  }
  return {
    cells,
    top: Math.min(...lines.map(({ top }) => top)),
    bottom: Math.max(...lines.map(({ bottom }) => bottom)),
    size: Math.max(...lines.map(({ size }) => size)),
  };
}

function extend(box: Box, { text, left, right, baseline }: Box, separator: string): void {
  box.baseline = baseline;
  box.text += separator + text;
  box.left = Math.min(box.left, left);
  box.right = Math.max(box.right, right);
}
