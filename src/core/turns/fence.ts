import { Fault } from '../../base/errors.ts';
import type { Tx } from '../../db/database.ts';
import { lockTurn, type Turn } from './turn.ts';

/** The attempt is no longer its turn's: it was cancelled, parked or taken over. */
export class StaleAttempt extends Fault {
  constructor() {
    super('conflict', 'stale_attempt', 'This attempt is over, and can change nothing.');
  }
}

export function isCurrent(
  turn: Turn | undefined,
  attempt: Pick<Turn, 'fence'>,
): turn is Turn & { state: 'running' } {
  return turn?.state === 'running' && turn.fence === attempt.fence;
}

/** Locks the turn for a write by one of its attempts. The attempt's number decides, not the lease's expiry. */
export async function fence(tx: Tx, attempt: Pick<Turn, 'id' | 'fence'>): Promise<Turn> {
  const turn = await lockTurn(tx, attempt.id);
  if (!isCurrent(turn, attempt)) throw new StaleAttempt();
  return turn;
}
