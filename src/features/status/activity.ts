import * as z from 'zod';
import { DAY_MS, MINUTE_MS } from '../../base/clock.ts';
import { tasksBySpan, totalsBySpan } from '../../core/spend/totals.ts';
import { countTurnsSince } from '../../core/turns/counts.ts';
import type { Database } from '../../db/database.ts';

export const ActivityDay = z.object({
  date: z.iso.date(),
  turns: z.int().describe('Those queued on that day, consultations too'),
  unattendedTurns: z.int(),
  failedTurns: z.int(),
  inputTokens: z.int(),
  outputTokens: z.int(),
  costUsd: z
    .number()
    .nullable()
    .describe('The known part of the cost. None if turns ran and none gave its cost'),
  estimatedUsd: z
    .number()
    .describe("The part of the cost that is a subscription's estimate, and is not billed"),
  guessedUsd: z.number().describe('The part that was counted at a high rate, since the price is unknown'),
  unpricedTurns: z.int().describe('Those that ran and gave no cost'),
});
export type ActivityDay = z.infer<typeof ActivityDay>;

/** Every zone's midnight falls on a quarter of an hour, so SQL can add those up with no knowledge of zones. */
const QUARTER_MS = 15 * MINUTE_MS;

interface Span {
  days: number;
  timeZone: string;
  agentId?: string;
}

/** The last days, ending with today. A consultation's usage counts once, for the agent whose turn began the chain. */
export async function activityByDay(db: Database, { days, timeZone, agentId }: Span): Promise<ActivityDay[]> {
  const now = db.now();
  const format = new Intl.DateTimeFormat('sv-SE', {
    timeZone,
    year: 'numeric',
    month: '2-digit',
    day: '2-digit',
  });
  const today = Date.parse(format.format(now));
  const calendar = Array.from({ length: days }, (_, at) => emptyDay(today - (days - 1 - at) * DAY_MS));
  const byDate = new Map(calendar.map((day) => [day.date, day]));

  const dayOf = (quarter: number): ActivityDay | undefined => byDate.get(format.format(quarter * QUARTER_MS));
  const from = now - (days + 1) * DAY_MS;

  for (const { span, ...counts } of await countTurnsSince(db, from, QUARTER_MS, agentId)) {
    const day = dayOf(span);
    if (!day) continue;
    for (const name of ['turns', 'unattendedTurns', 'failedTurns'] as const) day[name] += counts[name];
  }

  // Quiet turns are forgotten after a week, but the ledger still knows of them.
  const booked = new Map<ActivityDay, number>();
  for (const { span, tasks } of await tasksBySpan(db, QUARTER_MS, { from, agentId })) {
    const day = dayOf(span);
    if (day) booked.set(day, (booked.get(day) ?? 0) + tasks);
  }
  for (const [day, tasks] of booked) {
    const forgotten = Math.max(tasks - day.unattendedTurns, 0);
    day.turns += forgotten;
    day.unattendedTurns += forgotten;
  }

  for (const spent of await totalsBySpan(db, QUARTER_MS, { from, to: now + DAY_MS, agentId })) {
    const day = dayOf(spent.key);
    if (!day) continue;
    day.inputTokens += spent.inputTokens ?? 0;
    day.outputTokens += spent.outputTokens ?? 0;
    day.estimatedUsd += spent.estimatedUsd;
    day.guessedUsd += spent.guessedUsd;
    day.unpricedTurns += spent.turnsWithoutCost;
    if (spent.costUsd !== null) day.costUsd = (day.costUsd ?? 0) + spent.costUsd;
  }
  return calendar.map((day) => (day.unpricedTurns === 0 ? { ...day, costUsd: day.costUsd ?? 0 } : day));
}

function emptyDay(midnightUtc: number): ActivityDay {
  return {
    date: new Date(midnightUtc).toISOString().slice(0, 10),
    turns: 0,
    unattendedTurns: 0,
    failedTurns: 0,
    inputTokens: 0,
    outputTokens: 0,
    costUsd: null,
    estimatedUsd: 0,
    guessedUsd: 0,
    unpricedTurns: 0,
  };
}
