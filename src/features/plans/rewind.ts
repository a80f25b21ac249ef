import { HOUR_MS } from '../../base/clock.ts';
import { firstSlot, isSingle } from '../../book/schedule/schedule.ts';
import type { Database } from '../../db/database.ts';
import { changePlan, lockPlans, nextDue, requirePlan } from './plan.ts';

/** A clock that goes back by less is waited for. One that goes back by more was wrong, and has been corrected. */
export const CORRECTION_MS = 3 * HOUR_MS;

/** Brings back the repeating plans that a wrong clock left waiting for a far future. */
export async function rewindPlans(db: Database): Promise<void> {
  const ahead = await db.sql
    .selectFrom('plans')
    .select(['id', 'agentId'])
    .where('dueAt', 'is not', null)
    .where('updatedAt', '>', db.now() + CORRECTION_MS)
    .execute();

  for (const { id, agentId } of ahead) {
    await db.write(async (tx) => {
      await lockPlans(tx, agentId);
      const plan = await requirePlan(tx, id);
      if (plan.dueAt === null) return;
      await changePlan(tx, plan, nextDue(plan, isSingle(plan) ? plan.dueAt : firstSlot(plan, tx.now)));
    });
  }
}
