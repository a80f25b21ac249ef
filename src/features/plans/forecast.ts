import * as z from 'zod';
import { DAY_MS } from '../../base/clock.ts';
import type { Budget } from '../../book/definition.ts';
import { elapsedSince, firstSlot, isSingle, type Schedule } from '../../book/schedule/schedule.ts';
import { type Totals, totalsBy } from '../../core/spend/totals.ts';
import { unstartedWakeUpsOf } from '../../core/turns/queries.ts';
import type { Reader } from '../../db/tables.ts';
import { activePlans, type Plan } from './plan.ts';
import { slotsBefore } from './slot.ts';

const AHEAD_MS = 30 * DAY_MS;
/** Long enough to hold a monthly plan's last wake-up. */
const RECENT_MS = 35 * DAY_MS;
const RECENT_SLOTS = 500;

export const Forecast = z.object({
  runs: z
    .int()
    .describe('In the next 30 days. With a WHEN command, as often as it has lately let a slot fire'),
  costUsd: z.number().nullable().describe('At the cost of its recent wake-ups. None if that is unknown'),
  estimatedUsd: z
    .number()
    .describe("The part of the cost that is a subscription's estimate, and is not billed"),
  guessedUsd: z.number().describe('The part that is counted at a high rate, since the price is unknown'),
});
export type Forecast = z.infer<typeof Forecast>;

export async function forecastPlans(
  reader: Reader,
  now: number,
  agentId?: string,
): Promise<{ plan: Plan; forecast: Forecast }[]> {
  const histories = await recentHistories(reader, now, agentId);
  const forecasts = [];

  for (const plan of await activePlans(reader, agentId)) {
    const runs = runsUntil(plan, now, now + AHEAD_MS) * (await firingShareOf(reader, plan));
    forecasts.push({ plan, forecast: priced(Math.ceil(runs), [histories.get(plan.id) ?? []].flat()) });
  }
  return forecasts;
}

export const DraftForecast = Forecast.extend({
  isBorrowed: z.boolean().describe("The plan has no history, so the cost is that of the agent's other plans"),
});
export type DraftForecast = z.infer<typeof DraftForecast>;

/** For a schedule that is not saved yet, of a new plan or of one that it would change. */
export async function forecastDraft(
  reader: Reader,
  schedule: Schedule,
  { now, agentId, plan }: { now: number; agentId: string; plan?: Plan },
): Promise<DraftForecast> {
  const draft = { ...schedule, dueAt: firstSlot(schedule, now), runCount: plan?.runCount ?? 0 };
  const histories = await recentHistories(reader, now, agentId);
  const own = plan && histories.get(plan.id);

  const forecast = priced(runsUntil(draft, now, now + AHEAD_MS), own ? [own] : [...histories.values()]);
  return { ...forecast, isBorrowed: !own && forecast.costUsd !== null };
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
  // In this order, a slot that fires between the two reads is counted twice, and is not missed.
  const plans = (await activePlans(reader, agentId)).filter(({ gate }) => gate === null);
  const runs = [
    ...plans.map((plan) => ({ planId: plan.id, count: runsUntil(plan, now, until - 1) })),
    ...(await unstartedWakeUpsOf(reader, agentId)).map(({ planId }) => ({ planId, count: 1 })),
  ];

  const histories =
    unit === 'turns' || runs.length === 0 ? undefined : await recentHistories(reader, now, agentId);
  return runs.reduce((need, { planId, count }) => {
    const history = histories?.get(planId);
    return need + count * ((history && averageOf(history, unit)) ?? perTurn);
  }, 0);
}

/** What each plan's wake-ups have lately taken, with their consultations. */
async function recentHistories(
  reader: Reader,
  now: number,
  agentId?: string,
): Promise<Map<string | null, Totals>> {
  const totals = await totalsBy(reader, 'plan', { from: now - RECENT_MS, to: now + DAY_MS, agentId });
  return new Map(totals.filter(({ key }) => key !== null).map((history) => [history.key, history]));
}

function averageOf(history: Totals, unit: Budget['unit']): number | undefined {
  const { turns, inputTokens, outputTokens, costUsd } = history;
  const [sum, known] =
    unit === 'dollars'
      ? [costUsd ?? 0, turns - history.turnsWithoutCost]
      : [(inputTokens ?? 0) + (outputTokens ?? 0), turns - history.turnsWithoutTokens];
  return known > 0 ? sum / known : undefined;
}

function priced(runs: number, histories: Totals[]): Forecast {
  const sum = (name: keyof Totals): number =>
    histories.reduce((total, history) => total + (history[name] ?? 0), 0);
  const known = sum('turns') - sum('turnsWithoutCost');
  if (known === 0) return { runs, costUsd: runs === 0 ? 0 : null, estimatedUsd: 0, guessedUsd: 0 };

  const scaled = (name: keyof Totals): number => (sum(name) * runs) / known;
  return {
    runs,
    costUsd: scaled('costUsd'),
    estimatedUsd: scaled('estimatedUsd'),
    guessedUsd: scaled('guessedUsd'),
  };
}

/** How many of a schedule's slots will fire up to and including `to`. Those that are overdue fire as one. */
function runsUntil(plan: Schedule & Pick<Plan, 'dueAt' | 'runCount'>, now: number, to: number): number {
  const { dueAt } = plan;
  if (dueAt === null || dueAt > to) return 0;
  if (isSingle(plan)) return 1;

  const next = dueAt > now ? dueAt : elapsedSince(plan, dueAt, now).next;
  const coming = next === null || next > to ? 0 : elapsedSince(plan, next, to).count;
  const allowed = Math.max((plan.maxRunCount ?? Infinity) - plan.runCount, 0);
  return Math.min(coming + (dueAt > now ? 0 : 1), allowed);
}

/** The share of a plan's recent slots that its `WHEN` command let fire. */
async function firingShareOf(reader: Reader, { id, gate, slotCount }: Plan): Promise<number> {
  const slots = gate === null ? [] : await slotsBefore(reader, id, slotCount + 1, RECENT_SLOTS);
  const decided = slots.filter(({ outcome }) => outcome === 'fired' || outcome === 'skipped');
  return decided.length === 0
    ? 1
    : decided.filter(({ outcome }) => outcome === 'fired').length / decided.length;
}
