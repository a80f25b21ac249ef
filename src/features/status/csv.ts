import { printable } from '../../base/text.ts';

type Cell = string | number | boolean | null;

/** Excel reads a file as UTF-8 only if it begins with this. */
const BYTE_ORDER_MARK = '\uFEFF';
/** Where a cell may begin a formula: at its start, or after a semicolon, on which many locales split a line. */
const FORMULA = /(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g;

/** A download with a column for each of these fields, in which no text can run as a formula. */
export function csvResponse<Row extends Record<string, Cell>>(
  name: string,
  columns: (keyof Row & string)[],
  rows: Row[],
): Response {
  const table = [columns, ...rows.map((row) => columns.map((column) => row[column] ?? null))];
  const lines = table.map((cells) => `${cells.map(written).join(',')}\r\n`);

  const headers = {
    'content-type': 'text/csv; charset=utf-8',
    'content-disposition': `attachment; filename="${name}.csv"`,
    'cache-control': 'no-store',
  };
  return new Response(BYTE_ORDER_MARK + lines.join(''), { headers });
}

function written(cell: Cell): string {
  // Sums of cents are a hair off in binary.
  if (typeof cell === 'number') return String(Number(cell.toFixed(6)));
  if (typeof cell !== 'string') return String(cell ?? '');

  const text = printable(cell).replace(/\s+/g, ' ').replace(FORMULA, "$1'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
