export interface Stretch {
  text: string;
  isCode: boolean;
}

/** Cuts plain text at its fenced code blocks, which are all the Markdown that a person's message gets. */
export function stretchesOf(text: string): Stretch[] {
  const stretches: Stretch[] = [];
  let lines: string[] = [];
  let open: { fence: string; at: number } | undefined;

  for (const line of text.split('\n')) {
    if (open && line.startsWith(open.fence) && /^`+\s*$/.test(line)) {
      stretches.push(
        { text: lines.slice(0, open.at).join('\n'), isCode: false },
        { text: lines.slice(open.at + 1).join('\n'), isCode: true },
      );
      [lines, open] = [[], undefined];
    } else {
      const fence = /^(`{3,})[\w+#-]*\r?$/.exec(line)?.[1];
      if (fence) open ??= { fence, at: lines.length };
      lines.push(line);
    }
  }

  stretches.push({ text: lines.join('\n'), isCode: false });
  return stretches.filter((stretch) => stretch.isCode || stretch.text !== '');
}
