import type { List, Nodes, Table } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';

/** A stretch of text in one style. Text in this form needs no escaping, and can be cut anywhere. */
export interface Run extends Style {
  text: string;
}

interface Style {
  isBold?: boolean;
  isItalic?: boolean;
  isStruck?: boolean;
  isCode?: boolean;
  isQuoted?: boolean;
  /** For a block of code: its language, which may be empty. */
  language?: string;
  /** Only ever http or https. */
  url?: string;
}

/** Markdown in the few styles that chat services have. HTML stays text, and a table becomes a block of code. */
export function runsOf(markdown: string): Run[] {
  const tree = fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
  return flatten(tree, {}, '').filter(({ text }) => text !== '');
}

function flatten(node: Nodes, style: Style, indent: string): Run[] {
  const inner = (more: Style = {}, gap = ''): Run[] => {
    const within = { ...style, ...more };
    const children = 'children' in node ? node.children.map((child) => flatten(child, within, indent)) : [];
    return joined(children, { ...within, text: gap });
  };

  switch (node.type) {
    case 'root':
      return inner({}, '\n\n');
    case 'blockquote':
      return inner({ isQuoted: true }, '\n\n');
    case 'listItem':
      return inner({}, '\n');
    case 'heading':
    case 'strong':
      return inner({ isBold: true });
    case 'emphasis':
      return inner({ isItalic: true });
    case 'delete':
      return inner({ isStruck: true });
    case 'link':
      return inner(linkTo(node.url));
    case 'image':
      return [{ ...style, ...linkTo(node.url), text: node.alt || node.url }];
    case 'inlineCode':
      return [{ ...style, isCode: true, text: node.value }];
    case 'code':
      return [{ ...style, language: node.lang ?? '', text: node.value }];
    case 'table':
      return [{ ...style, language: '', text: tableOf(node) }];
    case 'list':
      return listOf(node, style, indent);
    case 'break':
      return [{ ...style, text: '\n' }];
    case 'thematicBreak':
      return [{ ...style, text: '———' }];
    case 'definition':
      return [{ ...style, text: `${node.label}: ${node.url}` }];
    case 'footnoteReference':
    case 'footnoteDefinition':
      return joined([[{ ...style, text: `[${node.label}]` }], inner({}, '\n')], { ...style, text: ' ' });
    default:
      return 'value' in node ? [{ ...style, text: node.value }] : inner();
  }
}

/** Any other kind of address could name a person, or act inside the service's own app. */
function linkTo(url: string): Style {
  return /^https?:\/\//i.test(url) && URL.canParse(url) ? { url } : {};
}

function listOf({ children, ordered, start }: List, style: Style, indent: string): Run[] {
  const items = children.map((item, at) => {
    const bullet = item.checked === true ? '☑' : item.checked === false ? '☐' : '•';
    const marker = ordered ? `${(start ?? 1) + at}.` : bullet;
    return [{ ...style, text: `${indent}${marker} ` }, ...flatten(item, style, `${indent}   `)];
  });
  return joined(items, { ...style, text: '\n' });
}

function tableOf({ children }: Table): string {
  const rows = children.map((row) => row.children.map((cell) => textOf(flatten(cell, {}, ''))));
  const widths = (rows[0] ?? []).map((_, at) => Math.max(...rows.map((row) => row[at]?.length ?? 0)));
  return rows
    .map((row) =>
      row
        .map((cell, at) => cell.padEnd(widths[at] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

function joined(parts: Run[][], gap: Run): Run[] {
  return parts.filter((part) => part.length > 0).flatMap((part, at) => (at === 0 ? part : [gap, ...part]));
}

export function textOf(runs: Run[]): string {
  return runs.map(({ text }) => text).join('');
}
