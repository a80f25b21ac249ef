/** Normalising sorts a run of marks in quadratic time, so a joiner cuts any that no language would write. */
const PILE_OF_MARKS = /\p{M}{31}/gu;
// biome-ignore lint/suspicious/noControlCharactersInRegex: text saved from a terminal has them
const COLOUR_CODE = /\u001B\[[\d;]*m/g;

/** Text without the differences that an editor makes and a reader cannot see. */
export function tidy(text: string): string {
  return text
    .replace(/\r\n?/g, '\n')
    .replace(COLOUR_CODE, '')
    .replace(/[\uFEFF\u200B]/g, '')
    .replace(/[\u00A0\u2007\u202F]/g, ' ')
    .replace(PILE_OF_MARKS, '$&\u034F')
    .normalize('NFC')
    .split('\n')
    .map((line) => line.trimEnd())
    .join('\n');
}
