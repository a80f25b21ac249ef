import type { Turn } from '../../core/turns/turn.ts';
import type { Reader } from '../../db/tables.ts';
import type { Plan } from './plan.ts';
/** By agent. With `ownerId`, of that person's plans alone. */
export async function nextWakeUps({ sql }: Reader, ownerId?: string): Promise<Map<string, number | null>> {
  const rows = await sql
    .selectFrom('plans')
    .select(({ fn }) => ['agentId', fn.min('dueAt').as('at')])
    .where('dueAt', 'is not', null)
    .where((eb) => eb.and({ ownerId, state: 'active' }))
    .groupBy('agentId')
    .execute();
  return new Map(rows.map(({ agentId, at }) => [agentId, at]));
}

/** When the scheduler next has something to do. */
export async function nextCheckAt({ sql }: Reader): Promise<number | null> {
  const { checkAt } = await sql
    .selectFrom('plans')
    .select(({ fn }) => fn.min<number | null>('checkAt').as('checkAt'))
    .where('checkAt', 'is not', null)
    .executeTakeFirstOrThrow();
  return checkAt;
}

/** When the slot was due that a turn is the wake-up of, if it is one. */
export async function slotTimeOf({ sql }: Reader, { id, planId, source }: Turn): Promise<number | undefined> {
  if (source !== 'wake-up') return undefined;

  const slot = await sql
    .selectFrom('slots')
    .select('dueAt')
    .where('planId', '=', planId)
    .where((eb) => eb.and({ turnId: id, isManual: 0 as const }))
    .orderBy('number', 'desc')
    .limit(1)
    .executeTakeFirst();
  return slot?.dueAt;
}

/** The active plans that are looked at next, but for those of some agents. */
export function soonestPlans({ sql }: Reader, limit: number, exceptOf: string[]): Promise<Plan[]> {
  return sql
    .selectFrom('plans')
    .selectAll()
    .where('checkAt', 'is not', null)
    .where('agentId', 'not in', ['', ...exceptOf])
    .orderBy('checkAt')
    .limit(limit)
    .execute();
}
