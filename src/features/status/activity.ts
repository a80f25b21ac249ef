import { type RawBuilder, sql } from 'kysely';
import * as z from 'zod';
import { DAY_MS, MINUTE_MS } from '../../base/clock.ts';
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
  unpricedTurns: z.int().describe('Those that ran and gave no cost'),
});
export type ActivityDay = z.infer<typeof ActivityDay>;

const TOTALS = [
  'turns',
  'unattendedTurns',
  'failedTurns',
  'inputTokens',
  'outputTokens',
  'unpricedTurns',
] as const;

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

  const quarters = await db.sql
    .selectFrom('turns')
    .select([
      sql<number>`"createdAt" / ${sql.lit(QUARTER_MS)}`.as('quarter'),
      sumOf(sql`1`, sql`true`).as('turns'),
      sumOf(sql`1`, sql`lane = 'unattended'`).as('unattendedTurns'),
      sumOf(sql`1`, sql`state = 'failed'`).as('failedTurns'),
      sumOf(sql`"inputTokens"`, sql`"rootId" is null`).as('inputTokens'),
      sumOf(sql`"outputTokens"`, sql`"rootId" is null`).as('outputTokens'),
      sumOf(sql`"costUsd"`, sql`"rootId" is null`).as('costUsd'),
      sumOf(sql`1`, sql`"costUsd" is null and ("inputTokens" is not null or state = 'answered')`).as(
        'unpricedTurns',
      ),
    ])
    .where('createdAt', '>=', now - (days + 1) * DAY_MS)
    .where((eb) => eb.and({ agentId }))
    .groupBy('quarter')
    .execute();

  for (const row of quarters) {
    const day = byDate.get(format.format(row.quarter * QUARTER_MS));
    if (!day) continue;

    for (const total of TOTALS) day[total] += row[total] ?? 0;
    if (row.costUsd !== null) day.costUsd = (day.costUsd ?? 0) + row.costUsd;
  }
  return calendar.map((day) => (day.unpricedTurns === 0 ? { ...day, costUsd: day.costUsd ?? 0 } : day));
}

/** As a float, because PostgreSQL would send a sum of big integers as text. */
function sumOf(value: RawBuilder<unknown>, condition: RawBuilder<unknown>): RawBuilder<number | null> {
  return sql`cast(sum(${value}) filter (where ${condition}) as double precision)`;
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
    unpricedTurns: 0,
  };
}
