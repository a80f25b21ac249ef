import { parse } from './parse.ts';

/**
 * The text of a book with one more commitment. Gives nothing if that would change how the rest is read, as
 * it does where keywords are in lower case.
 */
export function withLine(source: string, added: string): string | undefined {
  const { blocks } = parse(source);
  const lines = source.trimEnd().split('\n');
  const last = blocks.at(-1);

  if (last?.keyword === 'CLOSED') lines.splice(last.line - 1, 0, added, '');
  else lines.push('', added);

  const edited = `${lines.join('\n')}\n`;
  return parse(edited).blocks.length === blocks.length + 1 ? edited : undefined;
}
