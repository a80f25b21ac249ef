import { CsvError, parse } from 'csv-parse/sync';
import { tableOf } from './table.ts';

/** Of two that fit equally well, the earlier is taken: a comma may be a decimal one. */
const DELIMITERS = ['\t', ';', ',', '|'];
const SAMPLE_ROWS = 50;

/** A file whose quotes do not close has no certain columns, and is left as it is. */
export function fromCsv(file: string): string {
  const [hint = '', named] = /^"?sep=(.)"?\n/i.exec(file) ?? [];
  const text = file.slice(hint.length);
  const rows = rowsOf(text, named ?? delimiterOf(text));

  return rows ? tableOf(rows) : text;
}

/** The one that cuts the most rows into the same number of cells. */
function delimiterOf(text: string): string {
  const scores = DELIMITERS.map((delimiter) => {
    const widths = (rowsOf(text, delimiter, SAMPLE_ROWS) ?? []).map((row) => row.length);
    return Math.max(
      0,
      ...widths.map((width) => (width > 1 ? widths.filter((it) => it === width).length : 0)),
    );
  });
  return DELIMITERS[scores.indexOf(Math.max(...scores))] ?? ',';
}

function rowsOf(text: string, delimiter: string, most?: number): string[][] | null {
  try {
    return parse(text, { delimiter, to: most, ltrim: true, relax_quotes: true, relax_column_count: true });
  } catch (error) {
    if (error instanceof CsvError) return null;
    throw error;
  }
}
