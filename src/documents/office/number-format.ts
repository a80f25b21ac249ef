import SSF from 'ssf';

/** Some of the usual formats show a negative number by its colour alone. */
const COLOUR = /\[(?:red|blue|green|magenta|cyan|yellow|color ?\d+)\]/i;

/** A number as Excel shows it in that format, but with dates year first. */
export function formatted(number: number, format: string, date1904: boolean): string {
  const plain = String(Number(number.toPrecision(15)));
  if (/^general$/i.test(format)) return plain;

  try {
    if (SSF.is_date(format)) return SSF.format(isoLike(format), number, { date1904 }) || plain;

    // Excel rounds a half away from zero, even where binary has it a little short.
    const shown =
      SSF.format(format, Number.isInteger(number) ? number : number * (1 + 2 * Number.EPSILON)) || plain;
    const isOnlyRed = number < 0 && COLOUR.test(format) && /[1-9]/.test(shown) && !/[-−(]/.test(shown);
    return isOnlyRed ? `-${shown}` : shown;
  } catch {
    // The library knows most formats, and not all.
    return plain;
  }
}

/** The format that shows as much of a moment, in an order that nobody can mistake. */
function isoLike(format: string): string {
  const code = format.replace(/"[^"]*"|\\.|\[(?![hms]+\])[^\]]*\]|AM\/PM/gi, '').toLowerCase();
  if (code.includes('[')) return format;

  const date = code.includes('d') ? 'yyyy-mm-dd' : /y|^[^hs]*$/.test(code) && 'yyyy-mm';
  const time = code.includes('s') ? 'hh:mm:ss' : code.includes('h') && 'hh:mm';
  return [date, time].filter(Boolean).join(' ');
}
