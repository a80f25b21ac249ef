import type { Tx } from '../../db/database.ts';
import { hook } from '../../db/signals.ts';
import type { Usage } from '../../harness/contract.ts';
import { lockTurn, type Turn, updateTurn } from '../turns/turn.ts';

/** Fired once for each amount, however many turns of a chain count it. */
export const usageRecorded = hook<Usage>('usage-recorded');

export function addUsage(total: Usage | null, more: Usage): Usage {
  const costUsd = total?.costUsd ?? null;
  return {
    inputTokens: (total?.inputTokens ?? 0) + Math.round(more.inputTokens),
    outputTokens: (total?.outputTokens ?? 0) + Math.round(more.outputTokens),
    costUsd: more.costUsd === null ? costUsd : (costUsd ?? 0) + more.costUsd,
  };
}

/** Adds to a locked turn, and to the turn that began its chain. Returns the turn as it then is. */
export async function recordUsage(tx: Tx, turn: Turn, usage: Usage | null): Promise<Turn> {
  if (!usage) return turn;

  const root = turn.rootId && (await lockTurn(tx, turn.rootId));
  if (root) await recordUsage(tx, root, usage);
  else await tx.fire(usageRecorded, usage);

  const earlier = {
    inputTokens: turn.inputTokens ?? 0,
    outputTokens: turn.outputTokens ?? 0,
    costUsd: turn.costUsd,
  };
  return updateTurn(tx, turn, addUsage(earlier, usage));
}
