import SSF from 'ssf';
import { paragraphs } from '../../base/text.ts';
import { tagged } from '../marks.ts';
import { tableOf } from '../table.ts';
import { Part } from './archive.ts';
import { lookOf } from './look.ts';
import { formatted } from './number-format.ts';
import { MISSING, type Xml } from './xml.ts';

/** The built-in formats of East Asian dates, which a file names only by number. */
const LOCAL_DATES = /^(2[7-9]|3[016]|5[0-8])$/;

interface Workbook {
  strings: Xml[];
  /** By the number of a cell's style. */
  formats: string[];
  fonts: Xml[];
  date1904: boolean;
}

/** A page for each sheet. Values are as the sheet shows them, but dates are always written year first. */
export function fromXlsx(bytes: Uint8Array): string[] {
  const main = Part.main(bytes, 'xl/workbook.xml');
  const workbook = {
    strings: main.rootOf('sharedStrings').all('si'),
    formats: formatsOf(main.rootOf('styles')),
    fonts: fontsOf(main.rootOf('styles')),
    date1904: /^(1|true)$/.test(main.root.at('workbookPr').attributes.date1904 ?? ''),
  };

  return main.root
    .at('sheets')
    .children.map(({ attributes: { id, name, state = 'visible' } }) =>
      paragraphs(
        `## Sheet: ${name}${state === 'visible' ? '' : ' (hidden)'}`,
        ...tablesIn(rowsOf(main.linked(id).root, workbook)).map(tableOf),
      ),
    );
}

function formatsOf(styles: Xml): string[] {
  const own = new Map(
    styles.at('numFmts').children.map(({ attributes }) => [attributes.numFmtId, attributes.formatCode]),
  );

  return styles
    .at('cellXfs')
    .children.map(
      ({ attributes: { numFmtId: id = '0' } }) =>
        own.get(id) ?? (LOCAL_DATES.test(id) ? 'yyyy-mm-dd' : (SSF.get_table()[id] ?? 'General')),
    );
}

function fontsOf(styles: Xml): Xml[] {
  const fonts = styles.at('fonts').children;
  return styles.at('cellXfs').children.map(({ attributes }) => fonts[Number(attributes.fontId)] ?? MISSING);
}

function rowsOf(sheet: Xml, workbook: Workbook): Map<number, string[]> {
  const rows = new Map<number, string[]>();
  let number = 0;

  for (const element of sheet.at('sheetData').children) {
    const row: string[] = [];
    let column = -1;
    for (const cell of element.all('c')) {
      column = cell.attributes.r ? placeOf(cell.attributes.r).column : column + 1;
      const value = shownIn(cell, workbook);
      if (value) row[column] = value;
    }
    number = Number(element.attributes.r ?? number + 1);
    rows.set(number, row);
  }

  // A cell that spans rows speaks for each of them.
  for (const { attributes } of sheet.at('mergeCells').children) {
    const [first = '', last = first] = attributes.ref?.split(':') ?? [];
    const { row: top, column } = placeOf(first);

    for (let at = top + 1; at <= Math.min(placeOf(last).row, number); at++) {
      const row = rows.get(at);
      if (row?.length) row[column] = rows.get(top)?.[column] ?? '';
    }
  }
  return rows;
}

/** A sheet may hold several, one below another. A new one begins after an empty row, with words above figures. */
function tablesIn(rows: Map<number, string[]>): string[][][] {
  const filledAt = (number: number): string[] => rows.get(number)?.filter(Boolean) ?? [];
  const tables: string[][][] = [[]];
  let hasWideRow = false;

  for (const [number, row] of rows) {
    const [above, own, below] = [filledAt(number - 1), filledAt(number), filledAt(number + 1)];
    const isHeader =
      hasWideRow && own.length >= Math.max(2, below.length) && !own.some(isFigure) && below.some(isFigure);
    const hasTitle = above.length === 1 && filledAt(number - 2).length === 0;

    if (isHeader && hasTitle) tables.push(tables.at(-1)?.splice(-1) ?? []);
    else if (isHeader && above.length === 0) tables.push([]);
    tables.at(-1)?.push(row);
    hasWideRow ||= own.length > 1;
  }
  return tables;
}

function isFigure(shown: string): boolean {
  return /^[^\p{L}\d]{0,3}\d/u.test(shown);
}

function placeOf(reference: string): { row: number; column: number } {
  const [, letters = 'A', row] = /^([A-Z]{1,3})(\d+)$/.exec(reference) ?? [];
  return {
    row: Number(row),
    column: [...letters].reduce((sum, it) => sum * 26 + it.charCodeAt(0) - 64, 0) - 1,
  };
}

function shownIn(cell: Xml, workbook: Workbook): string {
  const { t: type, s: style = 0 } = cell.attributes;
  const font = workbook.fonts[Number(style)] ?? MISSING;
  const stored = cell.at('v').text;

  if (type === 'inlineStr') return stringOf(cell.at('is'), font);
  if (type === 's' && stored) return stringOf(workbook.strings[Number(stored)] ?? MISSING, font);
  return tagged(valueIn(cell, workbook), lookOf(font));
}

function valueIn(cell: Xml, { formats, date1904 }: Workbook): string {
  const { t: type = 'n', s: style = 0 } = cell.attributes;
  const stored = cell.at('v').text;
  const formula = cell.at('f').text;

  // A program that only writes formulas leaves them uncalculated.
  if (stored === '') return formula && type !== 'str' ? `=${formula}` : '';
  if (type === 'b') return stored === '1' ? 'TRUE' : 'FALSE';

  return type === 'n' ? formatted(Number(stored), formats[Number(style)] ?? 'General', date1904) : stored;
}

/** Without its phonetic guide, which is the same text once more. A run's own font replaces the cell's whole. */
function stringOf(item: Xml, font: Xml): string {
  return [item, ...item.all('r')]
    .map((run) => tagged(run.at('t').text, lookOf(run.at('rPr') === MISSING ? font : run.at('rPr'))))
    .join('')
    .replace(/_x([\dA-F]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
}
