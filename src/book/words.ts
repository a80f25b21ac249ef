import { mistake } from './mistake.ts';

/** White space, a quoted piece (in curly quotes too), an escaped character, or a bare piece. */
const PIECE = /(\s+)|'([^']*)'|"([^"\\]*(?:\\.[^"\\]*)*)"|“([^”]*)”|\\(.)|([^\s'"“\\]+)/suy;
const SHELL_OPERATOR = /&&|\|\|?|[;<>`]|\$\(|^&|&$/;

/** Splits a command into words. Quotes and backslashes work as in a shell, but nothing is expanded. */
export function splitWords(line: string): string[] {
  const words: string[] = [];
  let word: string | null = null;

  for (let at = 0; at < line.length; at = PIECE.lastIndex) {
    PIECE.lastIndex = at;
    const piece = PIECE.exec(line);
    // What follows may be a secret, so it is not repeated.
    if (!piece)
      throw mistake('A quote or backslash is left open. Close it, and keep the command on one line.');

    const [, space, single, double, curly, escaped, bare] = piece;
    if (bare) refuseOperators(bare);

    if (!space) {
      word = (word ?? '') + (double?.replace(/\\(["\\$`])/g, '$1') ?? single ?? curly ?? escaped ?? bare);
    } else if (word !== null) {
      words.push(word);
      word = null;
    }
  }
  return word === null ? words : [...words, word];
}

function refuseOperators(bare: string): void {
  const operator = SHELL_OPERATOR.exec(bare)?.[0];
  if (!operator) return;

  throw mistake(
    `"${operator}" needs a shell, and this line is one program with its arguments. ` +
      'Put the commands in a script, or put quotes around an argument that holds it.',
  );
}
