import type { Tx } from '../../db/database.ts';
import { changePlan, nextDue, type Plan } from './plan.ts';
import { resumePlan, withdrawWakeUp } from './stop.ts';

/** Cancels a plan whose `SCHEDULE` has left the book. The line may be back in a moment, so its state is kept. */
export async function shelvePlan(tx: Tx, given: Plan): Promise<void> {
  const plan = await withdrawWakeUp(tx, given, 'The plan was cancelled before its wake-up began.');
  await changePlan(tx, plan, {
    ...nextDue(plan, null),
    state: 'cancelled',
    shelvedState: plan.state,
    shelvedDueAt: plan.dueAt,
  });
}

/** Puts a shelved plan back as it was. For an active one, the time between counts as a pause. */
export async function unshelvePlan(tx: Tx, shelved: Plan): Promise<Plan> {
  const plan = await changePlan(tx, shelved, {
    ...nextDue({ state: 'paused' }, shelved.shelvedDueAt),
    shelvedState: null,
    shelvedDueAt: null,
  });
  return shelved.shelvedState === 'active' ? resumePlan(tx, plan, 'The SCHEDULE was not in the book.') : plan;
}
