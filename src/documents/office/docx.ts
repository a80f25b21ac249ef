import { paragraphs } from '../../base/text.ts';
import { tagged } from '../marks.ts';
import { tableOf } from '../table.ts';
import { Part } from './archive.ts';
import { figuresIn } from './drawing.ts';
import { isHidden, lookOf } from './look.ts';
import { Numbering } from './numbering.ts';
import { symbolOf } from './symbols.ts';
import { MISSING, type Xml } from './xml.ts';

const SIGNS: Partial<Record<string, string>> = { tab: '\t', br: '\n', cr: '\n', noBreakHyphen: '-' };
/** Settings, and text that a tracked change took out. */
const UNSEEN = new Set(['pPr', 'rPr', 'del', 'moveFrom', 'rt']);
const WIDEST_TABLE = 64;

/** The text with its tracked changes accepted, between its page headers and its notes. Comments are left out. */
export function fromDocx(bytes: Uint8Array): string {
  const main = Part.main(bytes, 'word/document.xml');
  const styles = new Map(main.rootOf('styles').children.map((style) => [style.attributes.styleId, style]));
  const numbering = new Numbering(main.rootOf('numbering'));
  const read = (part: Part, element = part.root): string =>
    new Story(part, styles, numbering).blocks(element);

  const margins = (type: string): string[] => [...new Set(main.ofType(type).map((part) => read(part)))];
  const notes = (type: string): string[] =>
    main.ofType(`${type}s`).flatMap((part) =>
      part.root.children.flatMap((note) => {
        const text = read(part, note).trim();
        return text && `${markOf(type, note)}: ${text}`;
      }),
    );

  const body = read(main);
  return paragraphs(
    ...margins('header'),
    body,
    ...notes('footnote'),
    ...notes('endnote'),
    ...margins('footer'),
  );
}

function markOf(type: string, { attributes }: Xml): string {
  return `[^${type.startsWith('end') ? 'end' : ''}${attributes.id}]`;
}

/** A run of paragraphs and tables: the body, a header or a note. */
class Story {
  constructor(
    private readonly part: Part,
    private readonly styles: Map<string | undefined, Xml>,
    private readonly numbering: Numbering,
  ) {}

  blocks(parent: Xml): string {
    return parent
      .all('p', 'tbl')
      .map((block) => (block.name === 'p' ? this.#paragraph(block) : this.#table(block)))
      .filter((text) => text.trim())
      .join('\n\n');
  }

  #paragraph(paragraph: Xml): string {
    const styleId = paragraph.value('pPr', 'pStyle');
    const lineage = [paragraph, ...this.#lineageOf(styleId)];
    const setting = (...path: string[]): string | undefined =>
      lineage.map((each) => each.value('pPr', ...path)).find((value) => value !== undefined);

    const [listId = '0', depth] = [setting('numPr', 'numId'), setting('numPr', 'ilvl')];
    const isDeleted = paragraph.at('pPr', 'rPr', 'del') !== MISSING;
    const isListed = listId !== '0' && !isDeleted;
    const label = isListed && this.numbering.next(listId, depth ? Number(depth) : undefined, styleId);

    const named = /^heading (\d)$/i.exec(lineage[1]?.value('name') ?? '')?.[1];
    const level = named ? Number(named) : Number(setting('outlineLvl') ?? 9) + 1;
    const text = this.#inline(paragraph, runSettingsOf(lineage));

    return text.trim() && [level <= 6 && '#'.repeat(level), label, text].filter(Boolean).join(' ');
  }

  #lineageOf(styleId: string | undefined): Set<Xml> {
    const lineage = new Set<Xml>();
    let style = styleId && this.styles.get(styleId);

    while (style && !lineage.has(style)) {
      lineage.add(style);
      style = style.value('basedOn') && this.styles.get(style.value('basedOn'));
    }
    return lineage;
  }

  /** `inherited` are the settings for runs that hold here, the nearest first. */
  #inline(element: Xml, inherited: Xml[]): string {
    const { name, attributes } = element;
    if (UNSEEN.has(name)) return '';
    if (name === 't') return tagged(element.text, lookOf(...inherited));
    if (name === 'txbxContent') return `\n${this.blocks(element)}\n`;
    if (name === 'footnoteReference' || name === 'endnoteReference') return markOf(name, element);

    const own = name === 'r' ? [element, ...this.#lineageOf(element.value('rPr', 'rStyle'))] : [];
    const settings = [...runSettingsOf(own), ...inherited];
    if (name === 'r' && isHidden(...settings)) return '';

    const sign = name === 'sym' ? symbolOf(element) : SIGNS[name];
    if (sign) return tagged(sign, lookOf(...settings));

    const text = element.children.map((child) => this.#inline(child, settings)).join('');
    // The parts of an equation.
    if (name === 'sup') return tagged(text, { isRaised: true });
    if (name === 'num' || name === 'den') return `${name === 'den' ? '/' : ''}(${text})`;
    if (name === 'drawing') return paragraphs(text, ...figuresIn(element, this.part));

    const target = name === 'hyperlink' && attributes.id && this.part.target(attributes.id);
    return target && target !== text ? `[${text}](${target})` : text;
  }

  /** A cell that spans rows is repeated in each, and one that spans columns stands in the first. */
  #table(table: Xml): string {
    const rows: string[][] = [];
    const blanks = (amount: number): string[] =>
      Array.from({ length: Math.min(amount, WIDEST_TABLE) }, () => '');

    for (const element of table.all('tr')) {
      const row = blanks(Number(element.value('trPr', 'gridBefore') ?? 0));

      for (const cell of element.all('tc')) {
        const isMerged = cell.at('tcPr', 'vMerge') !== MISSING && cell.value('tcPr', 'vMerge') !== 'restart';
        row.push(isMerged ? (rows.at(-1)?.[row.length] ?? '') : this.blocks(cell));
        row.push(...blanks(Number(cell.value('tcPr', 'gridSpan') ?? 1) - 1));
      }
      rows.push(row);
    }
    return tableOf(rows);
  }
}

function runSettingsOf(owners: Xml[]): Xml[] {
  return owners.map((owner) => owner.at('rPr'));
}
