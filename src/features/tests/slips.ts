import { type Document, isSeq, visit } from 'yaml';
import type { Diagnostic } from '../../book/diagnostic.ts';

/** This one may also be valid YAML, with other keys than it seems to have. */
const ODD_SPACE = /^[ -]*(?:\u00A0[ \u00A0-]*[a-z][A-Za-z]+:|[a-z][A-Za-z]+:\u00A0)/m;

/** The usual causes of a syntax error, which YAML reports by a symptom on another line. */
const MISTYPED: [pattern: RegExp, message: string, suggestion: string][] = [
  [ODD_SPACE, 'This line has non-breaking spaces around its key.', 'Replace them with plain ones.'],
  [/^[ -]*\t[\t -]*[^\s#]/m, 'This line is indented with a tab.', 'Indent with spaces.'],
  [/^```/m, 'This is a fence of Markdown, not YAML.', 'Remove it, and the one that closes it.'],
  [/^[ -]*(?:name|say|wake):\S/m, 'This key has no space after its colon.', 'Add one.'],
];

/** What YAML would take without a word, or with a misleading one, and read otherwise than its writer meant. */
export function slipsIn(
  source: string,
  document: Document,
  lineAt: (offset?: number) => number,
): Diagnostic[] {
  const slips: Diagnostic[] = [];
  const add = (severity: Diagnostic['severity'], offset: number, message: string, suggestion: string): void =>
    void slips.push({ severity, line: lineAt(offset), message, suggestion });

  for (const [pattern, message, suggestion] of MISTYPED) {
    const found = document.errors.length > 0 || pattern === ODD_SPACE ? pattern.exec(source) : null;
    if (found) return [{ severity: 'error', line: lineAt(found.index), message, suggestion }];
  }
  if (document.errors.length > 0) return [];

  visit(document, {
    Scalar(_, { type, source: text = '', range, anchor }, path) {
      if (type !== 'PLAIN' || !range) return;

      const [start, end] = range;
      const after = source.slice(end, end + 80);
      const parent = path.at(-1);
      if (isSeq(parent) && parent.flow && /\d$/.test(text) && /^,\d{3}(?!\d)/.test(after)) {
        add(
          'error',
          start,
          'In a list, a comma splits a number in two.',
          'Put it in quotes, or a space after the comma.',
        );
      } else if (/^[“„‘].*[”“’]$/s.test(text)) {
        add('error', start, 'Curly quotes would count as a part of the text.', 'Use straight ones.');
      } else if (text && /^ #[^\s#]/.test(after)) {
        add(
          'warning',
          start,
          'From the "#" on, this line is a comment.',
          'If that is a part of the text, put the text in quotes.',
        );
      } else if (anchor && !source.includes(`*${anchor}`)) {
        add(
          'error',
          start,
          `YAML takes "&${anchor}" for a label, and leaves it out.`,
          'Put the text in quotes.',
        );
      }
    },
    Alias(_, alias) {
      if (alias.resolve(document)) return;
      add(
        'error',
        alias.range?.[0] ?? 0,
        'YAML takes a text that begins with "*" for a reference.',
        'Put it in quotes.',
      );
    },
  });
  return slips;
}
