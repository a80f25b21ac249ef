// Without its look, 10⁶ would read as 106, and a price that was struck out as one that holds. A reader tags each piece
// of text as it meets it, and `withMarks` joins the pieces, since a file may cut one word into many.

export const UNREAD_PICTURE = '(A picture, which is not read)';

export interface Look {
  isRaised?: boolean;
  isStruck?: boolean;
}

// The tags are noncharacters, which Unicode keeps for a program's own use.
const RAISED = /\uFDD0([^\uFDD0\uFDD1]*)\uFDD1/g;
const STRUCK = /\uFDD2([^\uFDD2\uFDD3]*)\uFDD3/g;
const ANY_TAG = /[\uFDD0-\uFDD3]/g;

/** What changes no figure: a sign such as ®, the ending of "1st", and a reference in brackets. */
const HARMLESS = /^(?:[^\p{L}\p{N}]*|st|nd|rd|th|\[.*)$/u;
const ONE_TERM = /^[-−+]?[\p{L}\p{N}.,]+$/u;

/** Each line by itself, without the white space around it. */
export function tagged(text: string, { isRaised, isStruck }: Look): string {
  if (!isRaised && !isStruck) return text;

  return text.replace(/\S(?:.*\S)?/g, (line) => {
    const inner = isRaised ? `\uFDD0${line}\uFDD1` : line;
    return isStruck ? `\uFDD2${inner}\uFDD3` : inner;
  });
}

/** Writes what was tagged as `10^6`, `2^(n + 1)` and `~~$50~~`. */
export function withMarks(text: string): string {
  return text
    .replace(/\uFDD3([^\S\n]*)\uFDD2/g, '$1')
    .replace(/\uFDD1([^\S\n]*)\uFDD0/g, '$1')
    .replace(RAISED, (_, raised: string) => power(raised))
    .replace(STRUCK, '~~$1~~')
    .replace(ANY_TAG, '');
}

function power(text: string): string {
  if (HARMLESS.test(text)) return text;
  return ONE_TERM.test(text) ? `^${text}` : `^(${text})`;
}
