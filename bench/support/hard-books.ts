/** Books of about `size` characters, each built to strain one part of the parser. */
export const HARD_BOOKS: Record<string, (size: number) => string> = {
  'ordinary rules': lines('RULE Answer briefly, and say what you do not know.\n'),
  'blank lines': lines('\n', 'RULE x\n', 'x'),
  'one line of spaces': lines(' ', 'META', 'x'),
  'unknown words': lines('\nTONE warm\n'),
  'one upper-case word': lines('A', '\n', 'x'),
  fences: lines('```\n'),
  backticks: lines('`'),
  dashes: lines('- ', '', 'x'),
  'open braces': lines('{a', 'TEAM '),
  'missing teammates': lines('@someone ', 'TEAM '),
  'missing imports': lines('IMPORT {Nobody Here}\n'),
  deletions: lines('RULE @a x\nDELETE @a\n'),
  'open buttons': lines('[a](?message=(', 'INITIAL MESSAGE '),
  'one URL of brackets': lines(').', 'KNOWLEDGE https://a.example/'),
  'knowledge lines': lines('a/b/c.x y\n', 'KNOWLEDGE\n'),
  quotes: lines('\\"', 'HARNESS command "'),
  digits: lines('1', 'TIMEOUT '),
  'a budget of digits': lines('1', 'BUDGET 1.'),
  'model options': lines('tools = on ', 'MODEL x '),
  'MCP servers': (size) =>
    `A\n${Array.from({ length: size / 20 }, (_, at) => `MCP x ${at}`.padEnd(19)).join('\n')}`,
  'combining marks': (size) => lines('\u0301\u0316', 'TEAM @a')(size / 2),
};

/** Layers of two books that each import both below: 2^15 paths to the bottom, in about `size` characters. */
export function diamond(size: number): Record<string, string> {
  const rules = 'RULE Answer briefly, and say what you do not know.\n'.repeat(size / 32 / 51);

  return Object.fromEntries(
    Array.from({ length: 32 }, (_, at) => {
      const below = at - (at % 2) - 2;
      return [
        `agents/${at}.book`,
        `B${at}\n${below < 0 ? '' : `IMPORT @B${below} @B${below + 1}`}\n${rules}`,
      ];
    }),
  );
}

function lines(piece: string, before = '', after = ''): (size: number) => string {
  return (size) => `A\n${before}${piece.repeat((size - 100) / piece.length)}${after}`;
}
