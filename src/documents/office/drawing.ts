import { tagged } from '../marks.ts';
import { tableOf } from '../table.ts';
import type { Part } from './archive.ts';
import type { Xml } from './xml.ts';

export const UNREAD_PICTURE = '(A picture, which is not read)';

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
  const labels = series[0] ? pointsOf(series[0], 'cat', 'xVal') : [];
  const columns = series.map((each) => pointsOf(each, 'val', 'yVal'));
  const length = Math.max(labels.length, ...columns.map((column) => column.length));

  return tableOf([
    [['Chart', ...linesOf(chart.at('chart', 'title'))].join(': ')],
    ['Category', ...series.map((each) => each.at('tx').all('v')[0]?.text ?? 'Value')],
    ...Array.from({ length }, (_, at) => [labels, ...columns].map((column) => column[at] ?? '')),
  ]);
}

function pointsOf(series: Xml, ...names: string[]): string[] {
  const points: string[] = [];
  for (const point of names.flatMap((name) => series.at(name).all('pt'))) {
    points[Number(point.attributes.idx)] ??= point.at('v').text;
  }
  return points;
}
