import { HARNESS_NAMES, type HarnessChoice, type HarnessName } from './definition.ts';
import { mistake, oneOf, quote } from './mistake.ts';
import { splitWords } from './words.ts';

const ARGUMENTS: Partial<Record<HarnessName, string>> = {
  acp: 'COMMAND',
  command: 'PROGRAM [ARG...]',
  langgraph: 'PATH:EXPORT" or "langgraph URL [GRAPH]',
};

/** Reads `NAME [ARG...] [model=MODEL]`, as `HARNESS` and `--harness` take it. */
export function parseHarness(line: string, dir: string): HarnessChoice {
  const [first = '', ...args] = splitWords(line);
  const name = oneOf(first, HARNESS_NAMES, 'harness');

  const model = /^model=(.*)$/is.exec(args.at(-1) ?? '')?.[1] ?? null;
  if (model === '') throw mistake('"model=" names no model. Write it as "model=NAME".');
  if (model !== null) args.pop();

  const usage = ARGUMENTS[name];
  if (usage && args.length === 0) throw mistake(`The ${name} harness needs more. Write "${name} ${usage}".`);
  if (!usage && args.length > 0) {
    throw mistake(
      `The ${name} harness takes no arguments, but has ${quote(args[0]?.replace(/=.*/s, '=') ?? '')}. ` +
        `To choose a model, write "${name} model=NAME".`,
    );
  }
  return { name, args, model, dir };
}
