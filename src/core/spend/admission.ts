import type { Agents } from '../agents/agents.ts';
import type { Database, Tx } from '../../db/database.ts';
import { announceShortfall, type BudgetDeps, balancesOf, shortfallOf } from './budget.ts';
import type { Deferral } from '../turns/claim.ts';
import { requeue } from '../turns/transition.ts';
import { isAskedFor, lockTurn, type Turn, waitOf } from '../turns/turn.ts';

type AdmissionDeps = BudgetDeps & { db: Database; agents: Agents };

/** Defers an unattended turn whose agent has spent a budget. The claim that follows is the reservation. */
export async function admit(tx: Tx, deps: AdmissionDeps, turn: Turn): Promise<Deferral | undefined> {
  if (isAskedFor(turn)) return undefined;

  // Another node may be claiming a turn from another of the agent's chats.
  await tx.lock(`budget ${turn.agentId}`);
  const agent = deps.agents.require(turn.agentId);
  const balances = await balancesOf(tx, deps, agent, { now: tx.now, exceptTurnId: turn.id });
  const shortfall = shortfallOf(balances, deps.timeZone());
  if (!shortfall) return undefined;

  await announceShortfall(tx, agent.id, shortfall);
  return { kind: 'budget', message: shortfall.reason, until: shortfall.until };
}

/** Queues the deferred turns again of each agent whose budget has been raised. */
export async function readmit(deps: AdmissionDeps): Promise<void> {
  const { db, agents } = deps;
  const resting = await db.sql
    .selectFrom('turns')
    .select(['id', 'agentId', 'position', 'wait'])
    .where('resumeAt', 'is not', null)
    .execute();
  const deferred = resting.filter(isDeferred).sort((a, b) => a.position - b.position);

  for (const agentId of new Set(deferred.map((turn) => turn.agentId))) {
    const agent = agents.find(agentId);
    if (!agent || shortfallOf(await balancesOf(db, deps, agent, { now: db.now() }), deps.timeZone())) {
      continue;
    }

    await db.write(async (tx) => {
      for (const { id } of deferred.filter((turn) => turn.agentId === agentId)) {
        const turn = await lockTurn(tx, id);
        if (turn && isDeferred(turn)) await requeue(tx, turn);
      }
    });
  }
}

function isDeferred(turn: Pick<Turn, 'wait'>): boolean {
  return waitOf(turn)?.kind === 'budget';
}
