import { type Document, isSeq, visit } from 'yaml';
import type { Diagnostic } from '../../book/diagnostic.ts';

/** What YAML would take without a word, or with a misleading one, and read otherwise than its writer meant. */
export function slipsIn(
  source: string,
  document: Document,
  lineAt: (offset?: number) => number,
): Diagnostic[] {
  const slips: Diagnostic[] = [];
  const add = (severity: Diagnostic['severity'], offset: number, message: string, suggestion: string): void =>
    void slips.push({ severity, line: lineAt(offset), message, suggestion });

  const oddIndent = /^[ -]*\u00A0[ \u00A0-]*[a-z][A-Za-z]+:/m.exec(source);
  if (oddIndent) {
    add(
      'error',
      oddIndent.index,
      'This line is indented with non-breaking spaces.',
      'Replace them with plain ones.',
    );
  }
  if (oddIndent || document.errors.length > 0) return slips;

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
