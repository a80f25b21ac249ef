import type { Difference } from './compare.ts';

/** `not-run`: something other than the agent kept it from a verdict, such as a hold, an outage or a ceiling. */
type Outcome = 'passed' | 'failed' | 'not-run';

export interface Check {
  /** Completes "It should …". */
  expected: string;
  isMet: boolean;
  /** What was found instead, or the reason that a model gave. */
  detail: string | null;
  /** A model decided it. */
  isJudgement: boolean;
}

export interface Cost {
  /** With that of the judge. `null` if the harness reports none. */
  costUsd: number | null;
  estimatedUsd: number;
  guessedUsd: number;
}

/** One run of one case. */
export interface RunView extends Cost {
  outcome: Outcome;
  /** Why it did not run. */
  reason: string | null;
  checks: Check[];
  reply: string | null;
  calls: { name: string; input: string; result: string; isFailed: boolean }[];
  /** What was refused, given or left undone because this is a test, and the chat's own notices. */
  notes: string[];
  durationMs: number;
}

/** Of a case's runs, or of a file's cases. It has passed only if all of them have. */
export interface Tally extends Cost {
  outcome: Outcome;
  passed: number;
  failed: number;
  notRun: number;
}

export interface CaseReport {
  name: string;
  line: number;
  current: Tally & { runs: RunView[] };
  /** These two are set in a comparison. */
  earlier: (Tally & { runs: RunView[] }) | null;
  difference: Difference | null;
}

export interface TestReport {
  agent: { id: string; name: string };
  file: string;
  repeat: number;
  cases: CaseReport[];
  current: Tally;
  /** `label` is such as "version 3". */
  earlier: (Tally & { label: string }) | null;
  difference: Difference | null;
}

/** What a run streams. It ends with a report or an error. */
export type TestEvent =
  | {
      type: 'progress';
      done: number;
      total: number;
      last?: { name: string; outcome: Outcome; isEarlier: boolean };
    }
  | { type: 'report'; report: TestReport }
  | { type: 'error'; message: string };

export function tallyOf(parts: (Cost & { outcome: Outcome })[]): Tally {
  const having = (wanted: Outcome): number => parts.filter(({ outcome }) => outcome === wanted).length;
  const [passed, failed, notRun] = [having('passed'), having('failed'), having('not-run')];
  return {
    outcome: failed > 0 ? 'failed' : notRun > 0 ? 'not-run' : 'passed',
    passed,
    failed,
    notRun,
    ...sumOf(parts),
  };
}

export function sumOf(costs: Cost[]): Cost {
  const sum = (name: keyof Cost): number => costs.reduce((total, cost) => total + (cost[name] ?? 0), 0);
  return {
    costUsd: costs.some(({ costUsd }) => costUsd !== null) ? sum('costUsd') : null,
    estimatedUsd: sum('estimatedUsd'),
    guessedUsd: sum('guessedUsd'),
  };
}
