import { styleText } from 'node:util';
import { printable } from '../base/text.ts';

// Everything printed passes through here, so that no name, message or reply can carry a terminal escape.

type Style = Parameters<typeof styleText>[0];

function styled(stream: NodeJS.WriteStream, text: string, style?: Style): string {
  const plain = printable(text);
  return style && stream.isTTY && stream.hasColors() ? styleText(style, plain) : plain;
}

export function say(line = '', style?: Style): void {
  process.stdout.write(`${styled(process.stdout, line, style)}\n`);
}

/** To standard error, for whatever is not the command's result. */
export function complain(line: string, style?: Style): void {
  process.stderr.write(`${styled(process.stderr, line, style)}\n`);
}

export function sayJson(value: unknown): void {
  // JSON leaves the C1 controls bare, and a terminal obeys them.
  const escaped = (control: string): string => `\\u00${control.charCodeAt(0).toString(16)}`;
  process.stdout.write(`${JSON.stringify(value, null, 2).replace(/[\u007F-\u009F]/g, escaped)}\n`);
}

/** Columns padded to their widest cell, under a heading row. */
export function sayTable(heading: string[], rows: string[][]): void {
  const cells = [heading, ...rows].map((row) => row.map((cell) => printable(cell).replace(/\s+/g, ' ')));
  const widths = heading.map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)));

  for (const [index, row] of cells.entries()) {
    const line = row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
    say(line.trimEnd(), index === 0 ? 'dim' : undefined);
  }
}
