const FENCE = /^\s*(`{3,}|~{3,})(.*)/;

/** Cuts Markdown where nothing can continue across the cut: before an unindented line that follows a blank one. */
export function blocksOf(markdown: string): string[] {
  const blocks: string[] = [];
  let block = '';
  let fence = '';

  for (const line of markdown.split(/(?<=\n)/)) {
    if (!fence && block.endsWith('\n\n') && /^\S/.test(line)) {
      blocks.push(block);
      block = '';
    }
    block += line;

    const [, marks = '', rest = ''] = FENCE.exec(line) ?? [];
    if (!fence) fence = rest.includes('`') ? '' : marks;
    else if (marks.startsWith(fence) && rest.trim() === '') fence = '';
  }
  return [...blocks, block];
}
