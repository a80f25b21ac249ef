import { isoTime } from '../../base/clock.ts';
import { elapsedSince, isSingle } from '../../book/schedule/schedule.ts';
import type { Agent } from '../../core/agents/agents.ts';
import type { Core } from '../../core/core.ts';
import { balancesOf, shortfallOf } from '../../core/spend/budget.ts';
import { periodAround } from '../../core/spend/period.ts';
import { tariffOf } from '../../core/spend/tariff.ts';
import { totalsBy } from '../../core/spend/totals.ts';
import { heldUpWakeUps } from '../../core/turns/counts.ts';
import type { WaitingFor } from '../../core/turns/turn.ts';
import { activePlans, type Plan } from './plan.ts';

/** When a plan will really run next, given all that is known to stand in its way. */
export interface Outlook {
  plan: Plan;
  /** None if that depends on someone's doing something first. */
  runsAt: number | null;
  /** Why that is not at its next slot. */
  waitingFor: WaitingFor | null;
}

/** Of every active plan, or with `ownerId` of that person's. The soonest comes first. */
export async function comingRuns(core: Core, ownerId?: string): Promise<Outlook[]> {
  const plans = (await activePlans(core.db)).filter((plan) => !ownerId || plan.ownerId === ownerId);
  const last = Number.MAX_SAFE_INTEGER;
  return (await outlooksOf(core, plans)).sort((a, b) => (a.runsAt ?? last) - (b.runsAt ?? last));
}

/** Foresees what the scheduler (`obstacleOf`) and then the claim will decide. */
export async function outlooksOf(core: Core, plans: Plan[]): Promise<Outlook[]> {
  if (plans.length === 0) return [];

  const spent = await spentBudgets(core, new Set(plans.map(({ agentId }) => agentId)));
  const heldUp = new Map((await heldUpWakeUps(core.db)).map((turn) => [turn.planId, turn]));

  const outlookOf = async (plan: Plan): Promise<Outlook> => {
    const { dueAt, agentId } = plan;
    const waits = (waitingFor: WaitingFor, runsAt: number | null): Outlook => ({ plan, runsAt, waitingFor });
    if (plan.state !== 'active' || dueAt === null) return { plan, runsAt: null, waitingFor: null };

    const blocker = core.gate.blockerOf(agentId, plan.model);
    if (blocker && blocker.until === null && blocker.kind !== 'slot') return waits(blocker, null);

    // Slots are skipped for as long as the last wake-up has not finished.
    const last = !isSingle(plan) && heldUp.get(plan.id);
    if (last && (last.waitKind === 'outage' || (last.resumeAt ?? Infinity) > dueAt)) {
      const wait = { kind: last.waitKind, message: last.waitMessage ?? '', until: isoTime(last.resumeAt) };
      return waits(wait, last.waitKind === 'outage' ? null : last.resumeAt);
    }

    const shortfall = spent.get(agentId);
    if (shortfall && endOf(shortfall) > dueAt) {
      const end = endOf(shortfall);
      return waits(shortfall, isSingle(plan) ? end : elapsedSince(plan, dueAt, end - 1).next);
    }

    // Behind these a wake-up is queued on time, and runs when they end.
    const wait = blocker?.until ? blocker : await reachedCeiling(core, core.agents.require(agentId), plan);
    if (wait && endOf(wait) > dueAt) return waits(wait, endOf(wait));

    if (plan.deferral) return waits({ kind: 'deferred', message: plan.deferral, until: null }, null);
    return { plan, runsAt: dueAt, waitingFor: null };
  };

  const outlooks: Outlook[] = [];
  for (const plan of plans) outlooks.push(await outlookOf(plan));
  return outlooks;
}

function endOf({ until }: WaitingFor): number {
  return Date.parse(until ?? '');
}

/** By agent. One query rules out the many that have only the default cap, and are below it. */
export async function spentBudgets(core: Core, agentIds: Set<string>): Promise<Map<string, WaitingFor>> {
  if (agentIds.size === 0) return new Map();

  const { db, agents, settings } = core;
  const [now, timeZone] = [db.now(), core.timeZone()];
  const { start: from, end: to } = periodAround('day', timeZone, now);
  const today = await totalsBy(db, 'agent', { from, to, isOfBudgets: true });
  const turnsToday = new Map(today.map(({ key, turns }) => [key, turns]));

  const spent = new Map<string, WaitingFor>();
  for (const id of agentIds) {
    const agent = agents.require(id);
    const isAtCap = (turnsToday.get(id) ?? 0) >= settings.current.unattendedTurnsPerDay;
    if (agent.definition.budgets.length === 0 && !isAtCap) continue;

    const shortfall = shortfallOf(await balancesOf(db, core, agent, { now }), timeZone);
    if (shortfall)
      spent.set(id, { kind: 'budget', message: shortfall.reason, until: isoTime(shortfall.until) });
  }
  return spent;
}

async function reachedCeiling(
  { ceilings, gate, harnesses }: Core,
  agent: Agent,
  { model, ownerId }: Plan,
): Promise<WaitingFor | undefined> {
  const target = gate.targetOf(agent, model);
  const reached =
    target && (await ceilings.ahead(ownerId, async () => tariffOf(target, await harnesses.probe(target))));
  return reached && { kind: 'ceiling', message: reached.reason, until: isoTime(reached.until) };
}
