/**
 * Rows as a Markdown table, less the empty rows and columns. The first row is the header, unless it is a title: a
 * lone cell above wider rows.
 */
export function tableOf(cells: string[][]): string {
  const rows = cells.map((row) => Array.from(row, (cell = '') => oneLine(cell))).filter(filledIn);
  const titles = rows.splice(0, titleCount(rows)).map((row) => row.join(''));

  const used = new Set<number>();
  for (const row of rows) row.forEach((cell, at) => void (cell && used.add(at)));
  const columns = [...used].sort((a, b) => a - b);

  const lines = rows.map((row) => lineOf(columns.map((at) => row[at] ?? '')));
  if (lines.length > 0) lines.splice(1, 0, lineOf(columns.map(() => '---')));
  return [...titles, lines.join('\n')].join('\n\n');
}

/** A header may lack its first cell, as over a column of labels, so there a lone cell is no title. */
function titleCount(rows: string[][]): number {
  const firstWide = rows.findIndex((row) => filledIn(row) > 1);
  const edge = rows[firstWide]?.findIndex(Boolean) ?? 0;
  return Math.max(
    0,
    rows.slice(0, firstWide + 1).findIndex((row) => filledIn(row) > 1 || row.findIndex(Boolean) > edge),
  );
}

function filledIn(row: string[]): number {
  return row.filter(Boolean).length;
}

function oneLine(cell: string): string {
  return cell.trim().replace(/\s+/g, ' ');
}

function lineOf(cells: string[]): string {
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
}
