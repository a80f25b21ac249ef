import { backOffMs } from '../../base/back-off.ts';
import { SECOND_MS } from '../../base/clock.ts';
import { count } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import { approvalWait, openApprovalsOf } from '../approvals/approval.ts';
import { closeAttempt, endTurn } from './end.ts';
import { advance, changeTurn, requeue } from './transition.ts';
import { isReport, lockTurn, type Turn, type TurnError } from './turn.ts';

// The ways that an attempt ends while its turn goes on. Each takes a locked, running turn.

const BACK_OFF = { firstMs: 2 * SECOND_MS, longestMs: 300 * SECOND_MS, factor: 4 };

/** Queues the turn again in its place, with the attempt unspent. */
export async function release(
  tx: Tx,
  turn: Turn,
  outcome: 'stopped' | 'held' | 'afresh',
  error: TurnError | null = null,
): Promise<void> {
  if (outcome === 'stopped' && (await park(tx, turn))) return;

  await closeAttempt(tx, turn, outcome, error);
  await requeue(tx, turn, { attempts: turn.attempts - 1, leaseUntil: null });
}

/** For an attempt that met a hold after output that was paid for. It is spent, which bounds what relaunches cost. */
export async function holdSpent(tx: Tx, turn: Turn, error: TurnError, maxAttempts: number): Promise<void> {
  if (turn.attempts >= maxAttempts) {
    const message = `${error.message}\n\nIt was cut off part-way in each of its ${count(turn.attempts, 'attempt')}, so it will not go on by itself. Retry it, or ask for less at once.`;
    return void (await endTurn(tx, turn, { state: 'failed', error: { ...error, message } }));
  }

  await closeAttempt(tx, turn, 'failed', error);
  await requeue(tx, turn, { leaseUntil: null });
}

/** Tries again after a back-off, and no sooner than `retryAt`, while there are attempts left. */
export async function failAttempt(
  tx: Tx,
  turn: Turn,
  error: TurnError,
  { maxAttempts, retryAt = 0 }: { maxAttempts: number; retryAt?: number },
): Promise<void> {
  if (turn.attempts >= maxAttempts) return void (await endTurn(tx, turn, { state: 'failed', error }));

  const resumeAt = Math.max(Math.ceil(retryAt), tx.now + backOffMs(BACK_OFF, turn.attempts));
  const message = `Attempt ${turn.attempts} of ${maxAttempts} failed, and another will follow. ${error.message}`;

  await closeAttempt(tx, turn, 'failed', error);
  await changeTurn(tx, turn, restingUntil(tx, resumeAt, 'back-off', message));
}

/** Has the turn wait for its model, with the attempt unspent. */
export async function postpone(tx: Tx, turn: Turn, error: TurnError, waitMs: number): Promise<void> {
  const resting = restingUntil(tx, tx.now + waitMs, 'outage', `Waiting for its model. ${error.message}`);

  await closeAttempt(tx, turn, 'held', error);
  await changeTurn(tx, turn, { ...resting, attempts: turn.attempts - 1 });
}

function restingUntil(
  tx: Tx,
  resumeAt: number,
  waitKind: Turn['waitKind'],
  waitMessage: string,
): Partial<Turn> {
  return { state: 'queued', waitKind, waitMessage, resumeAt, restingSince: tx.now, leaseUntil: null };
}

/** Takes a turn back from a node that died or lost its lease. The attempt is spent. */
export async function reclaim(tx: Tx, turn: Turn, maxAttempts: number): Promise<void> {
  if (await park(tx, turn)) return;

  const message = `The server died or was cut off while running it (${count(turn.attempts, 'attempt')}). Look at the server's log and memory, and then retry it.`;
  const error = { code: 'interrupted', message };
  if (turn.attempts >= maxAttempts) return void (await endTurn(tx, turn, { state: 'failed', error }));

  await closeAttempt(tx, turn, 'lost', error);
  await requeue(tx, turn, { isSuspect: turn.attempts === maxAttempts - 1 ? 1 : 0, leaseUntil: null });
}

/**
 * If the turn's chain has an open approval, frees its processes and its slot until the answer comes. The chain's
 * first turn waits, and its consultations are cancelled, to be asked again.
 */
export async function park(tx: Tx, turn: Turn): Promise<boolean> {
  const root = turn.rootId ? await lockTurn(tx, turn.rootId) : turn;
  const [approval] = root?.state === 'running' ? await openApprovalsOf(tx, root.id) : [];
  if (!root || !approval) return false;

  await closeAttempt(tx, root, 'parked', null);
  await changeTurn(tx, root, {
    state: 'waiting',
    ...approvalWait(approval),
    attempts: root.attempts - 1,
    leaseUntil: null,
    // One open approval must not stop a webhook's other deliveries.
    isAside: isReport(root) ? 1 : 0,
  });
  await advance(tx, root);
  return true;
}
