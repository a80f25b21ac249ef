import { tagged, UNREAD_PICTURE } from '../marks.ts';
import { tableOf } from '../table.ts';
import type { Part } from './archive.ts';
import { formatted } from './number-format.ts';
import type { Xml } from './xml.ts';

/** What can be said in words of the pictures, charts and diagrams in an element, on a slide or in a text. */
export function figuresIn(element: Xml, part: Part): string[] {
  const description = element.all('docPr', 'cNvPr')[0]?.attributes.descr;
  const isPicture = element.name === 'pic' || element.all('pic').length > 0;

  return [
    ...(isPicture ? [description ? `(Picture: ${description})` : UNREAD_PICTURE] : []),
    ...element.all('chart').map(({ attributes }) => chartOf(part.linked(attributes.id).root)),
    ...element.all('relIds').map(({ attributes }) => linesOf(part.linked(attributes.dm).root).join('\n')),
  ];
}

/** The paragraphs of a shape that have any text. */
export function linesOf(shape: Xml): string[] {
  return shape.all('p').map(lineOf).filter(Boolean);
}

export function lineOf(paragraph: Xml): string {
  return paragraph.all('r', 't', 'br').map(pieceOf).join('');
}

function pieceOf(piece: Xml): string {
  if (piece.name !== 'r') return piece.name === 'br' ? '\n' : piece.text;

  const { baseline = '0', strike = 'noStrike' } = piece.at('rPr').attributes;
  return tagged(piece.at('t').text, {
    isRaised: Number.parseFloat(baseline) > 0,
    isStruck: strike !== 'noStrike',
  });
}

/** A chart keeps a copy of the numbers that it shows. */
function chartOf(chart: Xml): string {
  const series = chart.all('ser');
  const date1904 = /^(1|true)$/.test(chart.value('date1904') ?? '');
  const labels = series[0] ? pointsOf(series[0], date1904, 'cat', 'xVal') : [];
  const columns = series.map((each) => pointsOf(each, date1904, 'val', 'yVal'));
  const length = Math.max(labels.length, ...columns.map((column) => column.length));

  return tableOf([
    [['Chart', ...linesOf(chart.at('chart', 'title'))].join(': ')],
    ['Category', ...series.map((each) => each.at('tx').all('v')[0]?.text ?? 'Value')],
    ...Array.from({ length }, (_, at) => [labels, ...columns].map((column) => column[at] ?? '')),
  ]);
}

function pointsOf(series: Xml, date1904: boolean, ...names: string[]): string[] {
  const points: string[] = [];
  for (const data of names.map((name) => series.at(name))) {
    const common = data.all('formatCode')[0]?.text;
    for (const point of data.all('pt')) {
      const { idx, formatCode = common } = point.attributes;
      const { text } = point.at('v');
      const isNumber = text !== '' && Number.isFinite(Number(text));
      points[Number(idx)] ??= formatCode && isNumber ? formatted(Number(text), formatCode, date1904) : text;
    }
  }
  return points;
}
