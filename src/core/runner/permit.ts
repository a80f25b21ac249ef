import { MINUTE_MS, SECOND_MS, type Stopwatch } from '../../base/clock.ts';
import { Loop } from '../../base/loop.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import { reconnected } from '../../db/signals.ts';
import type { Action, Decision } from '../../harness/contract.ts';
import { approvalsChanged } from '../approvals/approval.ts';
import { askApproval } from '../approvals/decide.ts';
import { judge, type Policy } from '../approvals/policy.ts';
import { refusalOf } from '../approvals/refusal.ts';
import { StaleAttempt } from '../turns/fence.ts';
import { park } from '../turns/release.ts';
import type { Attempt } from './ability.ts';

/** How long a harness and its slot are kept for a person who may be at the keyboard. */
const PARK_AFTER_MS = 2 * MINUTE_MS;

const STOPPED: Decision = { allowed: false, reason: 'The turn was stopped before anyone answered.' };

/** Answers a harness's request from the agent's policy, or else from a person. */
export async function permit(
  deps: StoreDeps,
  attempt: Attempt,
  action: Action,
  policy: Policy,
): Promise<Decision> {
  if (attempt.signal.aborted) return STOPPED;

  const ruling = judge(action, policy);
  if (ruling === 'allow') return { allowed: true };
  if (ruling === 'deny') return { allowed: false, reason: refusalOf(action, policy) };

  const patience = { waited: deps.clock.stopwatch(), parkAfterMs: PARK_AFTER_MS, signal: attempt.signal };
  return attempt.waitFor(askPerson(deps, attempt, action, patience)).finally(patience.waited.stop);
}

interface Patience {
  waited: Stopwatch;
  parkAfterMs: number;
  signal: AbortSignal;
}

export async function askPerson(
  deps: StoreDeps,
  attempt: Attempt,
  action: Action,
  { waited, parkAfterMs, signal }: Patience,
): Promise<Decision> {
  const { db } = deps;
  const cleanUps: (() => unknown)[] = [];

  try {
    return await new Promise<Decision>((resolve) => {
      let decision: Decision | undefined;

      const loop = new Loop('Asking for an approval', deps, async () => {
        try {
          decision ??= await attempt.write(async (tx, turn) => {
            const answer = await askApproval(tx, turn, action, attempt.redactor.value(action));
            if (!answer && waited.elapsedMs() >= parkAfterMs) await park(tx, turn);
            return answer;
          });
          if (decision) resolve(decision);
          // Parking aborts the attempt, and only then is the harness answered: it must not go on as if denied.
          return decision ? null : Math.max(parkAfterMs - waited.elapsedMs(), SECOND_MS);
        } catch (error) {
          if (!(error instanceof StaleAttempt)) throw error;
          resolve(STOPPED);
          return null;
        }
      });

      const stop = (): void => resolve(STOPPED);
      signal.addEventListener('abort', stop);
      cleanUps.push(
        () => signal.removeEventListener('abort', stop),
        db.subscribe(approvalsChanged, loop.wake),
        db.subscribe(reconnected, loop.wake),
        () => loop.stop(),
      );
      loop.wake();
    });
  } finally {
    await Promise.all(cleanUps.map((cleanUp) => cleanUp()));
  }
}
