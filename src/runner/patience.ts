import { MINUTE_MS, SECOND_MS } from '../base/clock.ts';
import type { Failure } from '../harness/contract.ts';
import type { AttemptRow } from '../queue/end.ts';
import { isAskedFor } from '../queue/turn.ts';
import type { LiveAttempt } from './live-attempt.ts';

const FIRST_WAIT_MS = 15 * SECOND_MS;
const LONGEST_WAIT_MS = 10 * MINUTE_MS;
/** About six hours' worth. They are counted, not timed, since the machine may have slept through the hours. */
const MOST_WAITS = 40;

/**
 * How long to wait for a model that is away or busy, with the attempt unspent, if at all. A person would rather hear
 * of it and press Retry, but unattended work has no one to do that, and an outage outlasts a few seconds of back-off.
 */
export function patienceMs(
  { turn, progress }: LiveAttempt,
  { retryAt }: Failure,
  earlier: AttemptRow[],
): number | undefined {
  if (turn.lane !== 'unattended' || isAskedFor(turn)) return undefined;
  if (progress.hasOutput || retryAt !== undefined) return undefined;

  const waits = earlier.filter(
    ({ outcome, errorCode }) =>
      outcome === 'held' && (errorCode === 'unreachable' || errorCode === 'rate_limit'),
  ).length;
  return waits < MOST_WAITS ? Math.min(FIRST_WAIT_MS * 2 ** waits, LONGEST_WAIT_MS) : undefined;
}
