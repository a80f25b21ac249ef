import { backOffMs } from '../../base/back-off.ts';
import { MINUTE_MS, SECOND_MS } from '../../base/clock.ts';
import type { Failure } from '../../harness/contract.ts';
import type { AttemptRow } from '../turns/attempts.ts';
import type { LiveAttempt } from './live-attempt.ts';

const BACK_OFF = { firstMs: 15 * SECOND_MS, longestMs: 10 * MINUTE_MS };
/** A provider that names a wait is believed at first, and less each time that it proves wrong. */
const STATED_BACK_OFF = { ...BACK_OFF, firstMs: 2 * SECOND_MS };
/** For a limit of so much a minute. At five calls a minute, these waits are enough for a hundred steps. */
const PACING = { longestMs: 90 * SECOND_MS, mostWaits: 20 };

/** How many of a turn's attempts found their model away or busy, and were not spent. */
export function unspentInOutages(earlier: AttemptRow[]): number {
  return earlier.filter(
    ({ outcome, errorCode }) =>
      outcome === 'held' && (errorCode === 'unreachable' || errorCode === 'rate_limit'),
  ).length;
}

/**
 * How long to wait for a model that is away or busy, with the attempt unspent, if at all. A person would rather hear
 * of it and press Retry, but unattended work has no one to do that, and waits for as long as it takes. An attempt
 * whose output was paid for is spent, which bounds what relaunching can cost.
 *
 * A minute's limit is the exception for a bare model, whose next attempt goes on from the calls that it finished.
 */
export function patienceMs(
  { turn, progress, capabilities }: LiveAttempt,
  { kind, retryAt }: Failure,
  earlier: AttemptRow[],
  now: number,
): number | undefined {
  const waits = 1 + unspentInOutages(earlier);

  if (turn.parentId !== null || turn.isAwaited || progress.hasOutput) {
    const statedMs = Math.max(Math.ceil((retryAt ?? Infinity) - now), STATED_BACK_OFF.firstMs);
    const isPaced = kind === 'rate-limit' && capabilities.isBareModel && statedMs <= PACING.longestMs;
    return isPaced && waits <= PACING.mostWaits ? statedMs : undefined;
  }

  return retryAt === undefined
    ? backOffMs(BACK_OFF, waits)
    : Math.max(Math.ceil(retryAt - now), backOffMs(STATED_BACK_OFF, waits));
}
