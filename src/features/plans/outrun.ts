import { DAY_MS } from '../../base/clock.ts';
import { count } from '../../base/text.ts';
import { elapsedSince, firstSlot, isSingle } from '../../book/schedule/schedule.ts';
import type { StoredAgent } from '../../core/agents/agents.ts';
import {
  type Balance,
  type BudgetDeps,
  balancesOf,
  describeAmount,
  describeBudget,
  shortfallOf,
} from '../../core/spend/budget.ts';
import type { Reader } from '../../db/tables.ts';
import { livePlans, type Plan } from './plan.ts';

const PERIOD_MS = { day: DAY_MS, week: 7 * DAY_MS, month: 30 * DAY_MS };

/** Says so if the agent's plans ask for more than a budget allows, in the period that begins with `dueAt`. */
export async function outrunWarning(
  reader: Reader,
  deps: BudgetDeps,
  agent: StoredAgent,
  dueAt: number | null,
  now: number,
): Promise<string | undefined> {
  if (dueAt === null) return undefined;

  const plans = await livePlans(reader, agent.id);
  const balances = await balancesOf(reader, deps, agent, { now });
  const outrun = balances.map((balance) => outrunOf(balance, plans, dueAt)).find(Boolean);
  if (outrun) return outrun;

  const shortfall = shortfallOf(balances, deps.timeZone());
  return shortfall && dueAt < shortfall.until ? `${shortfall.reason} No plan runs before then.` : undefined;
}

/** Tokens and dollars are forecast from this period's turns, so there is no forecast before the first. */
export function outrunOf(balance: Balance, plans: Plan[], from: number): string | undefined {
  const { amount, unit, period, spent, turns } = balance;
  const slots = plans.reduce((sum, plan) => sum + slotsBetween(plan, from, from + PERIOD_MS[period] - 1), 0);

  const need = unit === 'turns' ? slots : (slots * (spent ?? 0)) / Math.max(turns, 1);
  if (need <= amount) return undefined;

  const forecast = unit === 'turns' ? '' : `, or about ${describeAmount(need, unit)}`;
  return `The agent's plans come to ${count(slots, 'wake-up')} a ${period}${forecast}, which outruns its ${describeBudget(balance)}. Some will be skipped. Plan fewer, or set a higher BUDGET in the book.`;
}

/** A gated plan is left out, since most of its slots cost nothing. */
function slotsBetween(plan: Plan, from: number, to: number): number {
  if (plan.state !== 'active' || plan.dueAt === null || plan.gate !== null) return 0;

  const first = plan.dueAt >= from ? plan.dueAt : isSingle(plan) ? null : firstSlot(plan, from - 1);
  if (first === null || first > to) return 0;
  return Math.min(elapsedSince(plan, first, to).count, (plan.maxRunCount ?? Infinity) - plan.runCount);
}
