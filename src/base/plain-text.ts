import type { Nodes } from 'mdast';

/** The words of some Markdown on one line, for a place that cannot render it. */
export async function plainText(markdown: string): Promise<string> {
  const [{ fromMarkdown }, { gfmFromMarkdown }, { gfm }] = await Promise.all([
    import('mdast-util-from-markdown'),
    import('mdast-util-gfm'),
    import('micromark-extension-gfm'),
  ]);
  const tree = fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
  return wordsOf(tree).replace(/\s+/g, ' ').trim();
}

const INLINE = new Set([
  'emphasis',
  'strong',
  'delete',
  'link',
  'linkReference',
  'text',
  'inlineCode',
  'html',
]);

function wordsOf(node: Nodes): string {
  if ('alt' in node) return node.alt ?? '';
  const words = 'children' in node ? node.children.map(wordsOf).join('') : 'value' in node ? node.value : '';
  return INLINE.has(node.type) ? words : ` ${words} `;
}
