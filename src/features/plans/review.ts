import type { StoredAgent } from '../../core/agents/agents.ts';
import type { User } from '../../core/people/users.ts';
import { cancel } from '../../core/turns/end.ts';
import { enqueue } from '../../core/turns/enqueue.ts';
import { openTurnsIn } from '../../core/turns/queries.ts';
import type { Turn } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';
import { lockPlans } from './plan.ts';

const REVIEW =
  'Review your plans against your goal. Set any plan that the goal needs and you lack, update those that no longer fit, ' +
  'and cancel those that serve no purpose. Every wake-up costs a turn, so plan as few as will do. Then say briefly what you changed, and why.';

/** Only a book with a `BUDGET` has agreed to spend by itself. */
export function needsReview({ definition }: StoredAgent, previous: StoredAgent | null): boolean {
  const { goal, budgets } = definition;
  return goal !== null && goal !== previous?.definition.goal && budgets.length > 0;
}

/** A review that has not begun will see the latest goal, so one is enough. With no `user`, the book asked. */
export async function queueReview(tx: Tx, agentId: string, user?: User): Promise<Turn> {
  const chat = await lockPlans(tx, agentId);
  const queued = (await openTurnsIn(tx, chat.id)).find(
    ({ source, state }) => source === 'review' && state === 'queued',
  );

  // The book's own may be waiting for the budget, which a person's does not.
  if (queued && (queued.isAwaited || !user)) return queued;
  if (queued) {
    await cancel(tx, queued.id, { code: 'withdrawn', message: 'A person asked for a review instead.' });
  }

  return enqueue(tx, { chat, text: REVIEW, source: 'review', thread: 'review', user });
}
