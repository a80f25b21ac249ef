import { type RawBuilder, sql } from 'kysely';
import type { Reader } from '../../db/tables.ts';

export interface Totals {
  /** A turn counts once, with all its attempts and the rest of its task. */
  turns: number;
  /** Cached ones included. `null` if none of the turns reported any. */
  inputTokens: number | null;
  cachedTokens: number | null;
  outputTokens: number | null;
  costUsd: number | null;
  /** The parts of the cost that are a subscription's estimates, and that were counted at the rate for unknown models. */
  estimatedUsd: number;
  guessedUsd: number;
  turnsWithoutTokens: number;
  turnsWithoutCost: number;
  /** Those, and the ones that cost nothing. */
  turnsAtNoCost: number;
}

interface Selection {
  from: number;
  /** Left out. */
  to: number;
  agentId?: string;
  /** Only unattended work. */
  isOfBudgets?: boolean;
  /** The turns whose spending counts, but that are not counted themselves. */
  uncounted?: string[];
}

const KEYS = { agent: 'agentId', person: 'userId', model: 'model', plan: 'planId' } as const;

export function totalsBy(
  reader: Reader,
  by: keyof typeof KEYS,
  selection: Selection,
): Promise<(Totals & { key: string | null })[]> {
  return totals(reader, sql.ref(KEYS[by]), selection);
}

/** By spans of time that are numbered from the epoch. */
export function totalsBySpan(
  reader: Reader,
  spanMs: number,
  selection: Selection,
): Promise<(Totals & { key: number })[]> {
  return totals(reader, sql`at / ${sql.lit(spanMs)}`, selection);
}

/** How many unattended tasks began in each span of time, whether or not their turns are still kept. */
export function tasksBySpan(
  { sql: builder }: Reader,
  spanMs: number,
  { from, agentId }: Pick<Selection, 'from' | 'agentId'>,
): Promise<{ span: number; tasks: number }[]> {
  const firsts = builder
    .selectFrom('spend')
    .select(sql<number>`min(at) / ${sql.lit(spanMs)}`.as('span'))
    .where('at', '>=', from)
    .where((eb) => eb.and({ agentId, payer: 'agent' as const }))
    .whereRef('turnId', '=', 'rootId')
    .groupBy('rootId');

  return builder
    .selectFrom(firsts.as('firsts'))
    .select(({ fn }) => ['span', fn.countAll<number>().as('tasks')])
    .groupBy('span')
    .execute();
}

async function totals<Key>(
  reader: Reader,
  key: RawBuilder<Key>,
  selection: Selection,
): Promise<(Totals & { key: Key })[]> {
  const { from, to, agentId, isOfBudgets = false, uncounted = [] } = selection;
  // A budget counts a task in the period of its first turn, however much later it goes on.
  const isCounted = sql`"rootId" not in (${sql.join(['', ...uncounted])}) ${isOfBudgets ? sql`and firsts > 0` : sql``}`;

  const { rows } = await sql<Totals & { key: Key }>`
    select key, count(*) filter (where ${isCounted}) as turns,
      sum(fresh + cached) as "inputTokens", sum(cached) as "cachedTokens", sum(output) as "outputTokens",
      sum(cost) as "costUsd", coalesce(sum(estimated), 0) as "estimatedUsd", coalesce(sum(guessed), 0) as "guessedUsd",
      count(*) filter (where ${isCounted} and coalesce(fresh + cached + output, 0) = 0) as "turnsWithoutTokens",
      count(*) filter (where ${isCounted} and cost is null) as "turnsWithoutCost",
      count(*) filter (where ${isCounted} and coalesce(cost, 0) = 0) as "turnsAtNoCost"
    from (
      select ${key} as key, "rootId", count(*) filter (where "turnId" = "rootId") as firsts,
        sum("freshTokens") as fresh, sum("cachedTokens") as cached,
        sum("outputTokens") as output, sum("costUsd") as cost,
        sum("costUsd") filter (where "isBilled" = 0) as estimated,
        sum("costUsd") filter (where "isBilled" = 1 and "pricedBy" = 'guess') as guessed
      from spend
      where at >= ${from} and at < ${to}
        ${agentId ? sql`and "agentId" = ${agentId}` : sql``} ${isOfBudgets ? sql`and payer = 'agent'` : sql``}
      group by 1, 2
    ) as chains
    group by key`.execute(reader.sql);
  return rows;
}
