import { parse } from 'dotenv';
import type { Environment } from '../process/environment.ts';

/** One variable of a `.env` file, with its references filled in. */
export interface Expanded {
  value: string;
  /** What was not filled in, and what to write. It quotes no value. */
  problem?: string;
  /** It refers to something that has no value, so it is not what its author meant. */
  isIncomplete?: boolean;
  /** The variables that went into it. */
  uses: string[];
}

/** Stands for a `$` in single quotes, since the parser does not say how a value was quoted. */
const SHIELD = '\0';
const QUOTED = /^([ \t]*(?:export[ \t]+)?[\w.-]+[ \t]*[=:][ \t]*)('[^']*'|`[^`]*`|"(?:\\"|[^"])*")/gm;
const REFERENCE = /(\\?)(?:\$\{((?:[^{}]|\{[^{}]*\})*)\}|(?<!\$)\$([A-Za-z]\w*))/g;
const BRACED = /^([A-Za-z_]\w*)(?::?-(.*)|:?\?.*)?$/s;
const IF_LITERAL = 'If the $ is part of the value, put the value in single quotes.';

/** Reads the text of a `.env` file. A reference takes the value in force, so `own` goes before the file. */
export function expandEnvFile(text: string, own: Environment): Map<string, Expanded> {
  const written = new Map(Object.entries(parse(tidy(text))));
  const expanded = new Map<string, Expanded>();
  const begun = new Set<string>();

  function expand(name: string): Expanded | undefined {
    const value = written.get(name);
    // One that is begun and not done refers to itself.
    if (value !== undefined && !begun.has(name)) {
      begun.add(name);
      expanded.set(name, fillIn(name, value, lookUp));
    }
    return expanded.get(name);
  }

  function lookUp(name: string): Expanded | undefined {
    const value = Object.hasOwn(own, name) && own[name];
    return value ? { value, uses: [] } : expand(name);
  }

  for (const name of written.keys()) expand(name);
  return expanded;
}

function fillIn(owner: string, written: string, lookUp: (name: string) => Expanded | undefined): Expanded {
  const result: Omit<Expanded, 'value'> = { uses: [] };

  function valueNamed(name: string): string | undefined {
    const found = lookUp(name);
    if (!found?.value || found.isIncomplete) return undefined;
    result.uses.push(name, ...found.uses);
    return found.value;
  }

  function missing(name: string, typed: string): string {
    result.isIncomplete = true;
    result.problem = `${owner} in .env refers to ${name}, which is not set. Set ${name} in .env. ${IF_LITERAL}`;
    return typed;
  }

  function kept(typed: string, why: string): string {
    result.problem ??= `${owner} in .env is used as typed: ${why}. ${IF_LITERAL}`;
    return typed;
  }

  function braced(inside: string, typed: string): string {
    const [, name, fallback] = BRACED.exec(inside) ?? [];
    if (!name) return kept(typed, `only \${NAME} and \${NAME:-default} are filled in`);
    return valueNamed(name) ?? (fallback === undefined ? missing(name, typed) : replaceIn(fallback));
  }

  /** Passwords hold dollar signs too, so a doubtful one stays, and a message quotes only what looks like a name. */
  function bare(name: string, typed: string, isInWord: boolean): string {
    if (isInWord) {
      return lookUp(name)?.value ? kept(typed, `within a word, write \${${name}} for the variable`) : typed;
    }

    const value = valueNamed(name);
    if (value !== undefined) return value;
    if (name !== name.toUpperCase()) return kept(typed, 'what follows its $ is no variable that is set');
    return typed === written ? missing(name, typed) : kept(typed, `${name} is not set`);
  }

  function replaceIn(text: string): string {
    let endOfLast = 0;
    return text.replace(
      REFERENCE,
      (typed, backslash: string, inside: string | undefined, name: string, at: number) => {
        const isInWord = /[\p{L}\p{N}]$/u.test(text.slice(endOfLast, at));
        endOfLast = at + typed.length;
        if (backslash) return typed.slice(1);
        return inside === undefined ? bare(name, typed, isInWord) : braced(inside, typed);
      },
    );
  }

  const value = replaceIn(written).replaceAll(SHIELD, '$');
  return { ...result, value };
}

/** As in a shell, a `#` begins a comment only after a space. The parser alone would cut a password at one. */
function tidy(text: string): string {
  return text
    .replaceAll('\u00A0', ' ')
    .replace(QUOTED, (line, start: string, value: string) =>
      value.startsWith('"') ? line : start + value.replaceAll('$', SHIELD),
    )
    .replace(/^([ \t]*(?:export )?\w+[ \t]*=[ \t]*)([^\s"'`#]+#[^\s']*)(?=[ \t]*$|[ \t]+#)/gm, "$1'$2'");
}
