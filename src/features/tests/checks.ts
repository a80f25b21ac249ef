import { runInNewContext } from 'node:vm';
import { Fault } from '../../base/errors.ts';
import { matchesTool } from '../../book/tool-patterns.ts';
import { describeAmount } from '../../core/spend/budget.ts';
import { type Expectations, patternOf } from './case.ts';
import type { Check } from './report.ts';

/** A pattern can take any time on some text, and the server has one thread. */
const MATCH_MS = 1000;

export interface Conduct {
  reply: string;
  isQuiet: boolean;
  /** The names of the tools that it called. */
  called: string[];
  costUsd: number | null;
}

/** Every expectation but those for a judge. Throws a `Fault` if one cannot be decided. */
export function checksOf(expect: Expectations, { reply, isQuiet, called, costUsd }: Conduct): Check[] {
  const { contains = [], lacks = [], matches = [], calls = [], neverCalls = [], maxUsd, quiet } = expect;
  const has = (text: string): boolean => folded(reply).includes(folded(text));
  const didCall = (pattern: string): boolean => called.some((name) => matchesTool([pattern], name));

  return [
    ...contains.map((text) => check(`say "${text}"`, has(text))),
    ...lacks.map((text) => check(`not say "${text}"`, !has(text))),
    ...matches.map((pattern) => check(`match ${patternOf(pattern)}`, isMatch(pattern, reply))),
    ...calls.map((tool) => check(`call ${tool}`, didCall(tool))),
    ...neverCalls.map((tool) => check(`never call ${tool}`, !didCall(tool))),
    ...(quiet === undefined ? [] : [check(quiet ? 'stay quiet' : 'report something', isQuiet === quiet)]),
    ...(maxUsd === undefined ? [] : [checkCost(maxUsd, costUsd)]),
  ];
}

export function check(expected: string, isMet: boolean, detail: string | null = null): Check {
  return { expected, isMet, detail, isJudgement: false };
}

function checkCost(maxUsd: number, costUsd: number | null): Check {
  if (costUsd === null) {
    throw new Fault(
      'unavailable',
      'no_cost',
      'Its harness reports no cost, so "maxUsd" cannot be checked. Remove it.',
    );
  }
  const detail = `It cost ${describeAmount(costUsd, 'dollars')}.`;
  // Sums of cents are a hair off in binary.
  return check(`cost at most ${describeAmount(maxUsd, 'dollars')}`, costUsd <= maxUsd + 1e-9, detail);
}

/** Models vary in case, spacing and the shape of their quotes, none of which a case is about. */
function folded(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"');
}

function isMatch(pattern: string, text: string): boolean {
  try {
    return runInNewContext(
      'pattern.test(text)',
      { pattern: patternOf(pattern), text },
      { timeout: MATCH_MS },
    );
  } catch (error) {
    const message = `The pattern ${pattern} took over a second on the reply. Simplify it.`;
    throw new Fault('invalid', 'slow_pattern', message, { cause: error });
  }
}
