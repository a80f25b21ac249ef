import { Loop } from '../../base/loop.ts';
import type { Tx } from '../../db/database.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import type { Harnesses } from '../../harness/harnesses.ts';
import type { Gate } from '../accounts/gate.ts';
import type { Agents } from '../agents/agents.ts';
import type { Deferral } from '../turns/claim.ts';
import { isSetAside } from '../turns/end.ts';
import { consultationsIn, turnsWaitingForRoom } from '../turns/queries.ts';
import { firstTurnOf } from '../turns/task.ts';
import { requeue } from '../turns/transition.ts';
import { lockTurn, type Turn } from '../turns/turn.ts';
import { announceShortfall, type BudgetDeps, balancesOf, shortfallOf } from './budget.ts';
import type { Ceilings } from './ceilings.ts';
import { tariffOf } from './tariff.ts';

type AdmissionDeps = BudgetDeps &
  StoreDeps & { agents: Agents; ceilings: Ceilings; gate: Gate; harnesses: Harnesses };

/** Defers an unattended turn whose agent has spent a budget. The claim that follows is the reservation. */
export async function admit(tx: Tx, deps: AdmissionDeps, turn: Turn): Promise<Deferral | undefined> {
  if (turn.isAwaited || turn.isExcused) return undefined;

  const first = await firstTurnOf(tx, turn);
  // Another node may be claiming a turn from another of the agent's chats.
  await tx.lock(`budget ${first.agentId}`);
  const agent = deps.agents.require(first.agentId);
  const balances = await balancesOf(tx, deps, agent, { now: tx.now, exceptTurnId: first.id });
  // A task was counted as a turn when it began.
  const binding = balances.filter(({ unit }) => unit !== 'turns' || first.id === turn.id);
  const shortfall = shortfallOf(binding, deps.timeZone());
  if (!shortfall) return undefined;

  await announceShortfall(tx, agent.id, shortfall);
  return { message: shortfall.reason, until: shortfall.until };
}

export function readmitter(deps: AdmissionDeps): Loop {
  const loop = new Loop('Checking budgets', deps, () => readmit(deps).then(() => null));
  for (const { mirror } of [deps.agents, deps.settings]) mirror.onChange(loop.wake);
  return loop;
}

/** Queues the turns again whose budget or ceiling has been raised. */
async function readmit(deps: AdmissionDeps): Promise<void> {
  const { db, agents, timeZone } = deps;
  const waiting = await Promise.all(
    (await turnsWaitingForRoom(db)).map(async (turn) => ({ turn, first: await firstTurnOf(db, turn) })),
  );

  for (const agentId of new Set(waiting.map(({ first }) => first.agentId))) {
    const agent = agents.find(agentId);
    if (!agent) continue;

    const isAdmitted = async (exceptTurnId?: string): Promise<boolean> =>
      !shortfallOf(await balancesOf(db, deps, agent, { now: db.now(), exceptTurnId }), timeZone());
    const admitsNew = await isAdmitted();

    const freed: Turn[] = [];
    for (const { turn, first } of waiting.filter((it) => it.first.agentId === agentId)) {
      const mayPass = turn.isAwaited || turn.isExcused || admitsNew;
      if ((mayPass || (first.fence > 0 && (await isAdmitted(first.id)))) && (await hasRoom(deps, turn))) {
        freed.push(turn);
      }
    }
    if (freed.length === 0) continue;

    await db.write(async (tx) => {
      for (const { id, fence } of freed) {
        const turn = await lockTurn(tx, id);
        if (turn?.waitKind === 'budget' && turn.fence === fence) await requeue(tx, turn);
      }
    });
  }
}

/** The ceiling that stopped a chain may be one that only a teammate's calls run into. */
async function hasRoom(
  { db, agents, ceilings, gate, harnesses }: AdmissionDeps,
  root: Turn,
): Promise<boolean> {
  const consultations = root.fence > 0 ? await consultationsIn(db, root.id) : [];
  const setAside = consultations.filter((turn) => isSetAside(turn) && turn.endedAt === root.restingSince);

  for (const turn of [root, ...setAside]) {
    const target = gate.targetOf(agents.require(turn.agentId), turn.askedModel);
    if (target && (await ceilings.reached(turn, tariffOf(target, await harnesses.probe(target)))))
      return false;
  }
  return true;
}
