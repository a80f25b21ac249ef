import { Fault } from '../../base/errors.ts';
import type { Agent } from '../../core/agents/agents.ts';
import { isSetAside } from '../../core/turns/end.ts';
import { consultationsIn } from '../../core/turns/queries.ts';
import { lockTurn, type Turn } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';

const MAX_DEPTH = 3;
const ALLOWANCE = 10;

type Link = Pick<Turn, 'id' | 'agentId' | 'parentId'>;

/**
 * Refuses a consultation that would let the chain run away. All of it is read from the chain's own turns, so it
 * holds across attempts and nodes.
 */
export async function checkChain(tx: Tx, caller: Turn, teammate: Agent): Promise<void> {
  // Its lock keeps two branches from both taking the last of the allowance.
  const root = (caller.rootId && (await lockTurn(tx, caller.rootId))) || caller;
  const consultations = await consultationsIn(tx, root.id);
  const waiting = callersOf(caller, [root, ...consultations]);

  if ([caller, ...waiting].some(({ agentId }) => agentId === teammate.id)) {
    const message = `${teammate.name} is waiting for your answer, so asking it would make a cycle. Put what you need to know in your reply.`;
    throw new Fault('conflict', 'consultation_cycle', message);
  }
  if (waiting.length >= MAX_DEPTH) {
    const message = `Consultations go at most ${MAX_DEPTH} deep, and you are the last. Answer with what you have.`;
    throw new Fault('too-many', 'consultation_too_deep', message);
  }
  if (consultations.filter((asked) => !isSetAside(asked)).length >= ALLOWANCE) {
    const message = `The allowance of ${ALLOWANCE} consultations for one message is spent. Answer with what you have.`;
    throw new Fault('too-many', 'allowance_spent', message);
  }
}

/** The turns that wait for this one, back to the first of the chain. */
function callersOf({ parentId }: Link, chain: Link[]): Link[] {
  const caller = chain.find(({ id }) => id === parentId);
  return caller ? [caller, ...callersOf(caller, chain)] : [];
}
