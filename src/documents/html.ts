import { convert, type DomNode, type FormatCallback } from 'html-to-text';
import { withLooksTagged } from './html-looks.ts';
import { withMarks } from './marks.ts';
import { tableOf } from './table.ts';

const UNSEEN = ['svg', 'nav', 'template', 'select', 'title', '[hidden]'];
const PARAGRAPH = { leadingLineBreaks: 2, trailingLineBreaks: 2 };
const WIDEST_SPAN = 100;

/** A page as Markdown. With its `url`, links are made absolute. `skipped` are selectors of more to leave out. */
export function fromHtml(html: string, url?: string, skipped: string[] = []): string {
  const source = withLooksTagged(html);
  const text = convert(source, {
    wordwrap: false,
    limits: { maxInputLength: source.length },
    formatters: { titled, grid, picture, link: linkFrom(url) },
    selectors: [
      ...[...UNSEEN, ...skipped].map((selector) => ({ selector, format: 'skip' })),
      ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, format: 'titled' })),
      ...['tr', 'td', 'th', 'dt', 'dd', 'summary', 'figcaption'].map((selector) => ({
        selector,
        format: 'block',
      })),
      { selector: 'a', format: 'link' },
      { selector: 'img', format: 'picture' },
      { selector: 'table', format: 'grid' },
      { selector: 'ul', options: { itemPrefix: '- ' } },
    ],
  });
  return withMarks(text);
}

const titled: FormatCallback = (element, walk, builder) => {
  const mark = '#'.repeat(Number(element.name?.[1]));

  builder.openBlock(PARAGRAPH);
  walk(element.children, builder);
  builder.closeBlock({ ...PARAGRAPH, blockTransform: (text) => text && `${mark} ${text.trim()}` });
};

const picture: FormatCallback = ({ attribs }, _walk, builder) => {
  if (attribs.alt?.trim()) builder.addInline(`(Picture: ${attribs.alt.trim()})`);
};

function linkFrom(base: string | undefined): FormatCallback {
  return ({ attribs: { href = '#' }, children }, walk, builder) => {
    const target = URL.canParse(href, base) ? new URL(href, base).href : href;
    const isShown = children.length > 0 && !/^(#|javascript:|data:)/i.test(href);

    if (isShown) builder.addInline('[');
    walk(children, builder);
    if (isShown) builder.addInline(`](${target})`);
  };
}

/** A table that holds tables or headings only lays the page out. */
const grid: FormatCallback = (table, walk, builder) => {
  const textOf = ({ children }: DomNode): string => {
    let text = '';
    const take = (all: string): string => {
      text = all;
      return '';
    };
    builder.openBlock({ leadingLineBreaks: 0 });
    walk(children, builder);
    builder.closeBlock({ trailingLineBreaks: 0, blockTransform: take });
    return text;
  };

  builder.openBlock(PARAGRAPH);
  if (within(table, /^(table|h[1-3])$/).length > 0) {
    walk(table.children, builder);
    builder.closeBlock(PARAGRAPH);
  } else {
    const captions = within(table, /^caption$/).map((caption) => [textOf(caption)]);
    const text = tableOf([...captions, ...rowsOf(table, textOf)]);
    builder.closeBlock({ ...PARAGRAPH, blockTransform: () => text });
  }
};

/** A cell that spans rows is repeated in each, and one that spans columns stands in the first. */
function rowsOf(table: DomNode, textOf: (cell: DomNode) => string): string[][] {
  const elements = within(table, /^tr$/);
  const rows = elements.map((): string[] => []);
  const span = (value: string | undefined): number => Math.min(Number(value) || 1, WIDEST_SPAN);

  for (const [at, element] of elements.entries()) {
    let column = 0;
    for (const cell of within(element, /^t[dh]$/)) {
      while (rows[at]?.[column] !== undefined) column++;

      const text = textOf(cell);
      for (const row of rows.slice(at, at + span(cell.attribs.rowspan))) {
        for (let step = 0; step < span(cell.attribs.colspan); step++)
          row[column + step] = step === 0 ? text : '';
      }
    }
  }
  return rows;
}

/** The outermost descendants of that name. */
function within({ children = [] }: DomNode, name: RegExp): DomNode[] {
  return children.flatMap((child) => (name.test(child.name ?? '') ? [child] : within(child, name)));
}
