import type { Findings } from './diagnostic.ts';
import type { Keyword } from './keywords.ts';
import { isListItem, withoutMarkup } from './markup.ts';
import type { Block } from './parse.ts';

const NAMES = /^[^\s,]+(?:, ?[^\s,]+)*,?$/;

/** The one-line keywords that add up, and so invite a list. Each has the shape of a further value. */
const VALUES: Partial<Record<Keyword, RegExp>> = {
  'DENY TOOL': NAMES,
  BUDGET:
    /^(?:\$ ?\d\S*|\d.{0,30}(?:turns?|tokens?|dollars?|usd|\$))(?: per | an? | ?\/ ?)(?:turn|day|week|month)\.?$/i,
  'ALLOW TOOL': NAMES,
  ALLOW: /^[a-z./]/,
  ENV: NAMES,
  NETWORK: NAMES,
  NOTIFY: NAMES,
  PEOPLE: NAMES,
  'USE FOLDER': /^[.~/]/,
  'USE PROJECT': /^[.~/]|^https?:\S+$/,
  'USE SKILLS': /^[.~/]/,
};
const RESTRICTING: Keyword[] = ['DENY TOOL', 'BUDGET'];

/** Reports a line that goes on with the value of the one-line commitment right above it, and would be read as prose. */
export function reportStrayValue(above: Block, start: string, line: number, findings: Findings): void {
  const { keyword, content } = above;
  const value = isListItem(start) ? withoutMarkup(start) : start;
  const isSentence = keyword !== 'BUDGET' && /[.!?:]$/.test(value);
  if (!keyword || isSentence || !VALUES[keyword]) return;
  if (!VALUES[keyword].test(value) && !content.endsWith(',')) return;

  findings.add(
    RESTRICTING.includes(keyword) ? 'error' : 'warning',
    line,
    `${keyword} takes one line, so this one is read as prose.`,
    `Write ${keyword} before it too. If it is only text, leave a blank line above it.`,
  );
}
