import { Fault } from '../../base/errors.ts';
import type { Agent } from '../../core/agents/agents.ts';
import { isSetAside } from '../../core/turns/end.ts';
import { firstTurnOf, laterTurnsOf, pathTo } from '../../core/turns/task.ts';
import type { Turn } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';

const MAX_DEPTH = 3;
const ALLOWANCE = 10;

/**
 * Refuses a consultation or a delegation that would let the task run away. All of it is read from the task's own turns,
 * so it holds across attempts, sequels and nodes. The caller's lock keeps two branches from both taking the last of the allowance.
 */
export async function checkChain(tx: Tx, caller: Turn, teammate: Agent): Promise<void> {
  const first = await firstTurnOf(tx, caller);
  const later = await laterTurnsOf(tx, first.id);
  const path = pathTo(caller.id, later);

  if ([first, ...path].some(({ agentId }) => agentId === teammate.id)) {
    const message = `${teammate.name} is waiting for your answer, so asking it would make a cycle. Put what you need to know in your reply.`;
    throw new Fault('conflict', 'consultation_cycle', message);
  }
  if (path.filter(isHop).length >= MAX_DEPTH) {
    const message = `Consultations and delegations go at most ${MAX_DEPTH} deep, and you are the last. Answer with what you have.`;
    throw new Fault('too-many', 'consultation_too_deep', message);
  }
  if (later.filter((turn) => isHop(turn) && !isSetAside(turn)).length >= ALLOWANCE) {
    const message = `The allowance of ${ALLOWANCE} consultations and delegations for one message is spent. Answer with what you have.`;
    throw new Fault('too-many', 'allowance_spent', message);
  }
}

function isHop({ source }: Turn): boolean {
  return source === 'teammate' || source === 'delegation';
}
