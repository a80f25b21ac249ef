import { tableOf } from '../table.ts';
import { type Box, overlap, type Row, rowsOf } from './rows.ts';

/** In font sizes, from one baseline to the next. */
const PARAGRAPH_STEP = 1.7;
const LONGEST_ROW_STEP = 3.5;

interface Column {
  left: number;
  right: number;
  /** By row. */
  texts: string[];
}

/** A page's text in lines and paragraphs. A PDF knows no tables, so they are told by how their cells line up. */
export function layOut(boxes: Box[]): string {
  const rows = rowsOf(boxes);
  let text = '';

  for (let at = 0; at < rows.length; ) {
    const table = tableAt(rows, at);
    const step = stepTo(rows, at);

    if (table.length > 0) text += `\n\n${tableOf(gridOf(table))}\n\n`;
    else
      text +=
        (step > 0 && step < PARAGRAPH_STEP ? '\n' : '\n\n') + rows[at]?.cells.map((it) => it.text).join('  ');
    at += table.length || 1;
  }
  return text.replace(/\n{3,}/g, '\n\n').trim();
}

function stepTo(rows: Row[], at: number): number {
  const [above, row] = [rows[at - 1], rows[at]];
  return above && row ? (row.top - above.bottom) / row.size : Number.POSITIVE_INFINITY;
}

/** The rows of the table that begins here, if one does. */
function tableAt(rows: Row[], start: number): Row[] {
  const [first, second] = rows[start]?.cells ?? [];
  if (!first || !second) return [];

  const belongs = (at: number): boolean => {
    const [cell, next] = rows[at]?.cells ?? [];
    const step = stepTo(rows, at);
    if (!cell || step <= 0 || step > LONGEST_ROW_STEP) return false;
    if (next || cell.left > first.right) return true;

    // Alone in the first column, it is a row if it keeps the table's pace, and otherwise a heading.
    const below = rows[at + 1];
    const isInside = !!below && below.cells.length > 1 && Math.abs(below.size - cell.size) < 0.5;
    return isInside && Math.abs(step - stepTo(rows, at + 1)) < 0.2 && cell.right < second.left;
  };

  let end = start + 1;
  while (belongs(end)) end++;

  const table = rows.slice(start, end);
  return table.filter(({ cells }) => cells.length > 1).length > 1 ? table : [];
}

function gridOf(rows: Row[]): string[][] {
  const columns = columnsOf(rows);
  return rows.map((_, at) => columns.map(({ texts }) => texts[at] ?? ''));
}

/** The fullest rows go first, so that a cell which spans columns finds them there, and does not fuse them. */
function columnsOf(rows: Row[]): Column[] {
  const columns: Column[] = [];

  for (const [at, { cells }] of [...rows.entries()].sort(([, a], [, b]) => b.cells.length - a.cells.length)) {
    for (const { text, left, right } of cells.flatMap((cell) => parted(cell, columns))) {
      const under = columns.filter((column) => overlap(column, { left, right })).sort(byLeft);
      const column = under[0] ?? { left, right, texts: [] };

      if (under.length === 0) columns.push(column);
      if (under.length === 1) widen(column, { left, right });
      column.texts[at] = [column.texts[at], text].join(' ').trim();
    }
  }
  return withHeaders(columns.sort(byLeft));
}

/** Figures that fill their columns run together, and are parted again by about where each one stands. */
function parted(cell: Box, columns: Column[]): Box[] {
  const words = [...cell.text.matchAll(/\S+/g)];
  const under = columns.filter((column) => overlap(column, cell));
  const figures = words.filter(([word]) => /\d/.test(word)).length;
  const isRun = figures === words.length || (figures > 0 && words.length === under.length);
  if (under.length < 2 || !isRun) return [cell];

  return words.map(({ 0: text, index }) => {
    const middle = cell.left + ((cell.right - cell.left) * (index + text.length / 2)) / cell.text.length;
    const distance = ({ left, right }: Column): number => Math.max(left - middle, middle - right);
    const { left, right } = under.reduce((best, column) =>
      distance(column) < distance(best) ? column : best,
    );
    return { ...cell, text, left, right };
  });
}

/** Numbers are often set to the right and their header is not, so that the two do not overlap. */
function withHeaders(columns: Column[]): Column[] {
  const kept: Column[] = [];

  for (const column of columns) {
    const last = kept.at(-1);
    const isOneHeaded = last && !last.texts[0] !== !column.texts[0];

    if (isOneHeaded && !column.texts.some((_, at) => last.texts[at])) Object.assign(last.texts, column.texts);
    else kept.push(column);
  }
  return kept;
}

function widen(column: Column, { left, right }: Pick<Box, 'left' | 'right'>): void {
  column.left = Math.min(column.left, left);
  column.right = Math.max(column.right, right);
}

function byLeft(a: Column, b: Column): number {
  return a.left - b.left;
}
