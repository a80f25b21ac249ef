import { Loop } from '../../base/loop.ts';
import type { Tx } from '../../db/database.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import type { Agents } from '../agents/agents.ts';
import type { Deferral } from '../turns/claim.ts';
import { turnsWaitingFor } from '../turns/queries.ts';
import { requeue } from '../turns/transition.ts';
import { lockTurn, type Turn } from '../turns/turn.ts';
import { announceShortfall, type BudgetDeps, balancesOf, shortfallOf } from './budget.ts';

type AdmissionDeps = BudgetDeps & StoreDeps & { agents: Agents };

/** Defers an unattended turn whose agent has spent a budget. The claim that follows is the reservation. */
export async function admit(tx: Tx, deps: AdmissionDeps, turn: Turn): Promise<Deferral | undefined> {
  if (turn.isAwaited) return undefined;

  // Another node may be claiming a turn from another of the agent's chats.
  await tx.lock(`budget ${turn.agentId}`);
  const agent = deps.agents.require(turn.agentId);
  const balances = await balancesOf(tx, deps, agent, { now: tx.now, exceptTurnId: turn.id });
  const shortfall = shortfallOf(balances, deps.timeZone());
  if (!shortfall) return undefined;

  await announceShortfall(tx, agent.id, shortfall);
  return { message: shortfall.reason, until: shortfall.until };
}

export function readmitter(deps: AdmissionDeps): Loop {
  const loop = new Loop('Checking budgets', deps, () => readmit(deps).then(() => null));
  for (const { mirror } of [deps.agents, deps.settings]) mirror.onChange(loop.wake);
  return loop;
}

/** Queues the deferred turns again of each agent whose budget has been raised. */
async function readmit(deps: AdmissionDeps): Promise<void> {
  const { db, agents } = deps;
  const deferred = await turnsWaitingFor(db, 'budget');

  for (const agentId of new Set(deferred.map((turn) => turn.agentId))) {
    const agent = agents.find(agentId);
    if (!agent || shortfallOf(await balancesOf(db, deps, agent, { now: db.now() }), deps.timeZone())) {
      continue;
    }

    await db.write(async (tx) => {
      for (const { id } of deferred.filter((turn) => turn.agentId === agentId)) {
        const turn = await lockTurn(tx, id);
        if (turn?.waitKind === 'budget') await requeue(tx, turn);
      }
    });
  }
}
