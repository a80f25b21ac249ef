import { DAY_MS } from '../../base/clock.ts';
import type { Budget } from '../../book/definition.ts';
import { elapsedSince, isSingle, type Schedule } from '../../book/schedule/schedule.ts';
import { totalsBy } from '../../core/spend/totals.ts';
import { unstartedWakeUpsOf } from '../../core/turns/queries.ts';
import type { Reader } from '../../db/tables.ts';
import { livePlans, type Plan } from './plan.ts';

/** How far a forecast looks ahead, and how far back for what a wake-up costs. */
const FORECAST_DAYS = 30;

/** What one wake-up has taken on average. `null` if none has said. */
type RunCost = Record<'tokens' | 'dollars', number | null>;

/** By the plan's id. Work that no plan began is under `null`. */
async function recentCosts(
  reader: Reader,
  now: number,
  agentId?: string,
): Promise<Map<string | null, RunCost>> {
  const recent = { from: now - FORECAST_DAYS * DAY_MS, to: now + DAY_MS, agentId, isOfBudgets: true };
  const totals = await totalsBy(reader, 'plan', recent);
  const share = (sum: number | null, turns: number): number | null =>
    sum === null || turns === 0 ? null : sum / turns;

  return new Map(
    totals.map(({ key, turns, inputTokens, outputTokens, costUsd, turnsWithoutTokens, turnsWithoutCost }) => [
      key,
      {
        tokens: share((inputTokens ?? 0) + (outputTokens ?? 0), turns - turnsWithoutTokens),
        dollars: share(costUsd, turns - turnsWithoutCost),
      },
    ]),
  );
}

/** How many of a schedule's slots will fire up to and including `to`. Those that are overdue fire as one. */
function runsUntil(plan: Schedule & Pick<Plan, 'dueAt' | 'runCount'>, now: number, to: number): number {
  const { dueAt } = plan;
  if (dueAt === null || dueAt > to) return 0;
  if (isSingle(plan)) return 1;

  const next = dueAt > now ? dueAt : elapsedSince(plan, dueAt, now).next;
  const coming = next === null || next > to ? 0 : elapsedSince(plan, next, to).count;
  return Math.min(coming + (dueAt > now ? 0 : 1), (plan.maxRunCount ?? Infinity) - plan.runCount);
}

interface Question {
  now: number;
  /** Left out. */
  until: number;
  unit: Budget['unit'];
  /** What a wake-up is taken to need, where its plan has no history. */
  perTurn: number;
}

/** What an agent's plans will still take from a budget. A gated plan is left out, since most of its slots cost nothing. */
export async function needOfPlans(reader: Reader, agentId: string, question: Question): Promise<number> {
  const { now, until, unit, perTurn } = question;
  const plans = (await livePlans(reader, agentId)).filter(
    ({ state, gate }) => state === 'active' && gate === null,
  );
  const queued = await unstartedWakeUpsOf(reader, agentId);
  const runs = [
    ...plans.map((plan) => ({ planId: plan.id, count: runsUntil(plan, now, until - 1) })),
    ...queued.map(({ planId }) => ({ planId, count: 1 })),
  ];

  const costs = unit === 'turns' || runs.length === 0 ? undefined : await recentCosts(reader, now, agentId);
  const costOf = (planId: string | null): number =>
    unit === 'turns' ? 1 : (costs?.get(planId)?.[unit] ?? perTurn);
  return runs.reduce((sum, { planId, count }) => sum + count * costOf(planId), 0);
}
