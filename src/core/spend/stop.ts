import type { Tx } from '../../db/database.ts';
import { closeAttempt } from '../turns/end.ts';
import { advance, changeTurn } from '../turns/transition.ts';
import { isReport, lockTurn, type Turn } from '../turns/turn.ts';
import { announceShortfall, type Shortfall } from './budget.ts';

/** Has the chain of a locked, running turn wait for room, with its attempt unspent. Its consultations are set aside. */
export async function stopChain(tx: Tx, turn: Turn, shortfall: Shortfall): Promise<void> {
  const root = (turn.rootId && (await lockTurn(tx, turn.rootId))) || turn;

  await closeAttempt(tx, root, 'capped', null);
  await changeTurn(tx, root, {
    state: 'queued',
    waitKind: 'budget',
    waitMessage: shortfall.reason,
    resumeAt: shortfall.until,
    restingSince: tx.now,
    attempts: root.attempts - 1,
    leaseUntil: null,
    isAside: isReport(root) ? 1 : 0,
  });
  await advance(tx, root);
  await announceShortfall(tx, root.agentId, shortfall);
}
