import { paragraphs } from '../../base/text.ts';
import { tableOf } from '../table.ts';
import { Part } from './archive.ts';
import { figuresIn, lineOf, linesOf } from './drawing.ts';
import { spell } from './numbering.ts';
import { MISSING, type Xml } from './xml.ts';

/** What every slide repeats. */
const FURNITURE = ['sldNum', 'dt', 'ftr', 'hdr', 'sldImg'];
const NUMBER_FORMATS = {
  alphaLc: 'lowerLetter',
  alphaUc: 'upperLetter',
  romanLc: 'lowerRoman',
  romanUc: 'upperRoman',
};

/** A page for each slide, in the order of the show, with the speaker's notes. */
export function fromPptx(bytes: Uint8Array): string[] {
  const main = Part.main(bytes, 'ppt/presentation.xml');

  return main.root.at('sldIdLst').children.map(({ attributes }, at) => {
    const slide = main.linked(attributes.id);
    const shapes = shapesOf(slide.root);
    const title = shapes.find((shape) => /title$/i.test(roleOf(shape)));
    const name = `Slide ${at + 1}${slide.root.attributes.show === '0' ? ' (hidden)' : ''}`;
    const notes = shapesOf(slide.rootOf('notesSlide')).flatMap(linesOf);

    return paragraphs(
      `## ${[
        name,
        linesOf(title ?? MISSING)
          .join(' ')
          .replace(/\s+/g, ' '),
      ]
        .filter(Boolean)
        .join(': ')}`,
      ...shapes.filter((shape) => shape !== title).flatMap((shape) => contentOf(shape, slide)),
      notes.length > 0 && `Notes: ${notes.join('\n')}`,
    );
  });
}

function shapesOf(slide: Xml): Xml[] {
  return slide.all('sp', 'pic', 'graphicFrame').filter((shape) => !FURNITURE.includes(roleOf(shape)));
}

function roleOf(shape: Xml): string {
  return shape.all('ph')[0]?.attributes.type ?? '';
}

function contentOf(shape: Xml, slide: Part): string[] {
  if (shape.name === 'sp') return [listOf(shape)];
  return [...shape.all('tbl').map(gridOf), ...figuresIn(shape, slide)];
}

function gridOf(table: Xml): string {
  const rows: string[][] = [];
  for (const row of table.all('tr')) {
    const above = rows.at(-1) ?? [];
    rows.push(
      row.all('tc').map((cell, at) => (cell.attributes.vMerge ? (above[at] ?? '') : linesOf(cell).join(' '))),
    );
  }
  return tableOf(rows);
}

/** Paragraphs, indented and numbered as they are shown. */
function listOf(shape: Xml): string {
  let counts: number[] = [];

  const lines = shape
    .all('p')
    .filter(lineOf)
    .map((paragraph) => {
      const depth = Math.min(Number(paragraph.at('pPr').attributes.lvl) || 0, 8);
      const { type, startAt = '1' } = paragraph.at('pPr', 'buAutoNum').attributes;
      const number = (counts[depth] ?? Number(startAt) - 1) + 1;
      const format = Object.entries(NUMBER_FORMATS).find(([prefix]) => type?.startsWith(prefix))?.[1];

      counts = counts.slice(0, depth);
      if (type) counts[depth] = number;
      return `${'  '.repeat(depth)}${type ? `${spell(number, format)}. ` : ''}${lineOf(paragraph)}`;
    });
  return lines.join('\n');
}
