import type { Keyword } from './keywords.ts';
import { isListItem, withoutMarkup } from './markup.ts';
import { nearest } from './nearest.ts';

/** A line that is about to be read as prose, with what stands around it. */
export interface ProseLine {
  /** Without its indentation. */
  start: string;
  previous: string;
  /** The next line that has any text. */
  next: string;
  /** The commitment that it is read as part of. */
  within: Keyword | null;
  /** It begins a paragraph or stands under a keyword, rather than going on from other prose. */
  standsAlone: boolean;
}

interface Restriction {
  /** The keyword first, then what people write for it. */
  names: [string, ...string[]];
  /** A whole value, which counts after the name in any case, or misspelt. */
  value: RegExp;
  /** How a value begins, which is enough after the name in capitals. */
  opening?: RegExp;
  /** In small letters, it may well be a fact for the agent: "Budget: $500 per month". */
  mayBeFact?: true;
  onlyWithin?: Keyword;
  /** For a keyword that Retinue lacks, which counts only in capitals. */
  instead?: string;
}

export const DURATION =
  /^(?:\d+(?:\.\d+)? ?(?:[dhms]|days?|hours?|hrs?|min(?:ute)?s?|sec(?:ond)?s?)(?: and |,? )?){1,4}$/i;

const RESTRICTIONS: Restriction[] = [
  {
    names: ['PERMISSIONS'],
    value: /^(?:read[ _-]?only|ask|workspace)$/i,
    opening: /^(?:read[ _-]?only|ask|workspace|none)\b/i,
  },
  { names: ['BUDGET'], value: /^\d[\d,._ ]*(?:k|m|million)? ?(?:turn|token)s?(?: per | an? | ?\/ ?)\w+$/i },
  {
    names: ['BUDGET'],
    value:
      /^(?:\$ ?\d[\d,.]*k?|\d[\d,.]* ?(?:dollars?|usd|\$))(?: per | an? | ?\/ ?)(?:turn|day|week|month)$/i,
    opening: /^[$€£]? ?\d/,
    mayBeFact: true,
  },
  { names: ['TIMEOUT', 'TIME OUT', 'TIME LIMIT'], value: DURATION, opening: /^\d/, mayBeFact: true },
  { names: ['CLOSED'], value: /^$/, mayBeFact: true },
  { names: ['META VISIBILITY'], value: /^private$/i, opening: /^private\b/i },
  { names: ['META VISIBILITY', 'VISIBILITY'], value: /^private$/i, mayBeFact: true },
  { names: ['MODEL'], value: /\btools ?= ?off\b/i },
  { names: ['USING'], value: /^(?:model|history) ?=/, onlyWithin: 'SCHEDULE' },
  { names: ['WHEN'], value: /^\.{0,2}\/\S+$/, opening: /^\.{0,2}\/\S/, onlyWithin: 'SCHEDULE' },
  { names: ['DELETE', 'CANCEL', 'DISCARD', 'REMOVE'], value: /^(?:@\S+|\{[^{}]+\})$/, mayBeFact: true },
  {
    names: ['DENY TOOL', 'DENY TOOLS', 'BLOCK TOOL', 'DISALLOW TOOL'],
    value: /^\S*[_*]\S*(?:,? \S*[_*]\S*)*$/,
  },
  {
    names: ['DENY', 'DISALLOW', 'FORBID', 'BLOCK'],
    value: /^TOOLS? |^[a-z][\w-]*(?: [\w./-]+)?$|^\w+\(.*\)$|^[a-z]\S* (?:\S+ )?--?[a-z]|^\S*_\S*$/,
    instead:
      'Write "PERMISSIONS ask" and ALLOW the commands that it may run, or write a RULE. For an MCP tool, write DENY TOOL.',
  },
  {
    names: ['NETWORK', 'USE NETWORK'],
    value: /^(?:(?:none|off|any|packages|[\w.*-]*\.[a-z]+(?::\d+)?)(?:,? |$))+$/i,
    mayBeFact: true,
  },
  {
    names: ['PEOPLE'],
    value: /^@?[\w.-]+(?:, ?@?[\w.-]+)*$/,
    mayBeFact: true,
  },
  {
    names: ['READ ONLY', 'READONLY'],
    value: /^(?:true|yes|on)?$/i,
    instead: 'Write "PERMISSIONS read-only".',
  },
];

/** A line as a name, in capitals however it was written, and a value. */
interface Split {
  name: string;
  isUpper: boolean;
  value: string;
}

export interface LostRestriction {
  /** Otherwise it may be a fact, and a warning has to do. */
  isCertain: boolean;
  message: string;
  suggestion: string;
}

/** What to say of a line that was meant to hold the agent back, and as prose would not. */
export function lostRestriction(line: ProseLine): LostRestriction | null {
  const plain = withoutMarkup(line.start);

  for (const pattern of [/^\p{L}+[ _-]\p{L}+(?=[ :：=|]|[.!]?$)/u, /^\p{L}+(?=[ :：=|]|[.!]?$)/u]) {
    const head = pattern.exec(plain)?.[0];
    if (!head) continue;

    const value = plain
      .slice(head.length)
      .replace(/^[ :：=|–—]*(?:- )?/, '')
      .replace(/(?: [#(].*|[.!;,])$/, '');
    const capitals = head.toUpperCase();
    const split = { name: capitals.replace(/[_-]/, ' '), isUpper: head === capitals, value };

    for (const restriction of RESTRICTIONS) {
      const found = judge(restriction, split, line);
      if (found) return found;
    }
  }
  return null;
}

function judge(
  restriction: Restriction,
  { name, isUpper, value }: Split,
  line: ProseLine,
): LostRestriction | null {
  const { names, opening, mayBeFact, onlyWithin, instead } = restriction;
  if (onlyWithin && line.within !== onlyWithin) return null;

  const [keyword] = names;
  const isNamed = names.includes(name);
  // A heading has its value on the line below.
  const below = !value && isNamed && restriction.value.test(withoutMarkup(line.next));
  const fits = below || restriction.value.test(value) || (isNamed && isUpper && opening?.test(value));
  if (!fits) return null;

  if (instead) {
    const message = `${name} is no keyword, so this line would not hold the agent back.`;
    return isNamed && isUpper ? { isCertain: true, message, suggestion: instead } : null;
  }
  if (!isNamed && !(value && nearest(name, names, 4))) return null;

  const isInProse = isListItem(line.start) || !line.standsAlone;
  // One word among others, as in a list of states or of opening hours.
  if (keyword === 'CLOSED' && isInProse && (!isUpper || isAmongStates(line))) return null;

  const fate = line.within ? `part of the ${line.within} above` : 'prose';
  const remedy = isNamed ? `For the setting, write ${keyword}` : `Did you mean ${keyword}? Write it`;
  return {
    isCertain: isUpper || !mayBeFact || !isInProse,
    message: `This line is read as ${fate}, so it would not hold the agent back.`,
    suggestion: `${remedy} in capitals at the start of the line, with no Markdown. If it is only text, reword it or put it in a code fence.`,
  };
}

function isAmongStates({ start, previous, next }: ProseLine): boolean {
  const isState = (line: string): boolean => isListItem(line) && /^\p{Lu}+$/u.test(withoutMarkup(line));
  return isListItem(start) && (isState(previous) || isState(next));
}
