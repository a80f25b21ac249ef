import type { Turn } from '../../core/turns/turn.ts';
import type { Reader } from '../../db/tables.ts';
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
