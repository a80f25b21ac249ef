import { SECOND_MS } from '../../base/clock.ts';
import type { Gate } from '../../core/accounts/gate.ts';
import type { Holds } from '../../core/accounts/holds.ts';
import { covers } from '../../core/accounts/scope.ts';
import type { Agents } from '../../core/agents/agents.ts';
import type { Turn } from '../../core/turns/turn.ts';
import type { Database } from '../../db/database.ts';
import type { Harnesses } from '../../harness/harnesses.ts';

export interface AvailabilityDeps {
  db: Database;
  agents: Agents;
  gate: Gate;
  holds: Holds;
  harnesses: Harnesses;
}

interface Obstacle {
  reason: string;
  /** It stops this node alone, and there may be others. */
  isLocal: boolean;
}

/** Why a teammate cannot answer now. A caller holds a slot, so it never waits for such a thing to pass. */
export function obstacleOf(deps: AvailabilityDeps, agentId: string): Obstacle | undefined {
  const blocker = deps.gate.blockerOf(agentId);

  // The search for a harness ends soon, with one or with a hold.
  if (!blocker || blocker.kind === 'slot') return undefined;
  if (blocker.kind === 'archived') return { reason: 'Its book was removed.', isLocal: false };

  const isLocal =
    blocker.kind === 'hold' && deps.db.dialect === 'postgres' && !isHeldEverywhere(deps, agentId);
  return { reason: blocker.message, isLocal };
}

/** How long other nodes get to claim what this one cannot run. */
const OTHER_NODES_MS = 5 * SECOND_MS;

/** Why a queued consultation is not worth waiting for, if it is not. */
export function reasonToGiveUp(deps: AvailabilityDeps, { agentId, readyAt }: Turn): string | undefined {
  const obstacle = obstacleOf(deps, agentId);
  const wasPassedOver = readyAt !== null && deps.db.now() - readyAt >= OTHER_NODES_MS;
  return obstacle?.isLocal && !wasPassedOver ? undefined : obstacle?.reason;
}

function isHeldEverywhere({ agents, holds, harnesses }: AvailabilityDeps, agentId: string): boolean {
  const lineup = harnesses.lineupOf(agents.require(agentId).definition);
  const shared = holds.active().filter(({ node }) => node === '');

  return lineup.length > 0 && lineup.every((target) => shared.some((hold) => covers(hold, target)));
}
