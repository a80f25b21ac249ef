import { MINUTE_MS, SECOND_MS } from '../../base/clock.ts';
import { elapsedSince, isSingle } from '../../book/schedule/schedule.ts';
import type { Tx } from '../../db/database.ts';
import { Lease } from '../../db/lease.ts';
import { changePlan, findPlan, lockPlans, nextDue, type Plan } from './plan.ts';
import { hasFired, type NewSlot, recordSlots } from './slot.ts';
import { type Obstacle, obstacleOf, type WakeUpDeps, wakeUp } from './wake-up.ts';
import { type Finding, GATE_TIMEOUT_MS } from './when.ts';

/** After this, the node that ran the gate is taken for dead, and any may run it again. */
const GATE_LEASE = new Lease(GATE_TIMEOUT_MS + 30 * SECOND_MS);

/** A slot that is due at a plan's very end is always a little late. */
const GRACE_MS = 5 * MINUTE_MS;

/** A plan as the scheduler last saw it. If it has changed since, someone else has dealt with its slot. */
export type Sighting = Pick<Plan, 'id' | 'agentId' | 'checkAt'>;

/**
 * Decides a due slot, records it, queues its wake-up and moves the plan on, all in one transaction. If a gate has
 * to run first, it returns the plan, leased: call again with what the gate found.
 */
export async function settle(
  tx: Tx,
  deps: WakeUpDeps,
  seen: Sighting,
  finding?: Finding,
): Promise<Plan | undefined> {
  const chat = await lockPlans(tx, seen.agentId);
  const plan = await findPlan(tx, seen.id);
  if (!plan || plan.dueAt === null || plan.checkAt === null || plan.checkAt !== seen.checkAt) {
    return undefined;
  }
  if (finding?.type === 'aborted') return void (await changePlan(tx, plan, { checkAt: plan.dueAt }));

  // Slots that fell due while the gate ran were not missed: their turn comes next.
  const asOf = Math.max(plan.dueAt, finding ? plan.checkAt - GATE_LEASE.ms : tx.now);
  const { count, last, next } = elapsedSince(plan, plan.dueAt, asOf);
  const dueAt = isSingle(plan) ? plan.dueAt : last;

  if (!finding && tx.now > (plan.endsAt ?? Infinity) + GRACE_MS) {
    const reason = 'The plan had reached its end before it could run.';
    const missed = { dueAt: plan.dueAt, count: Math.max(count, 1), outcome: 'missed', reason } as const;
    return void (await recordSlots(tx, plan, [missed], nextDue(plan, null)));
  }

  let decision: Omit<NewSlot, 'dueAt'>;
  // A gate may tell its news only once. Whatever has come up since it began can hold the turn instead.
  const obstacle = finding?.type === 'news' ? undefined : await obstacleOf(tx, deps, chat, plan);
  if (obstacle && isSingle(plan)) return void (await defer(tx, plan, dueAt, obstacle));

  if (obstacle) decision = { outcome: 'skipped', reason: obstacle.reason };
  else if (await hasFired(tx, plan, dueAt)) {
    decision = { outcome: 'skipped', reason: 'It had already fired, before the clock was set back.' };
  } else if (plan.gate !== null && !finding) {
    return changePlan(tx, plan, { checkAt: GATE_LEASE.from(tx.now), deferral: null });
  } else decision = await wakeUp(tx, chat, plan, { finding });

  const slots: NewSlot[] = [{ ...decision, dueAt }];
  if (dueAt > plan.dueAt) {
    const reason = 'The server was not running, or the clock jumped ahead.';
    slots.unshift({ dueAt: plan.dueAt, count: count - 1, outcome: 'missed', reason });
  }

  const runCount = plan.runCount + (decision.outcome === 'fired' ? 1 : 0);
  const timing = nextDue(plan, runCount < (plan.maxRunCount ?? Infinity) ? next : null);
  await recordSlots(tx, plan, slots, { ...timing, runCount, lastTurnId: decision.turnId ?? plan.lastTurnId });
  return undefined;
}

/** A single slot is never lost. It is recorded once for each reason that it waits. */
function defer(tx: Tx, plan: Plan, dueAt: number, { reason, until }: Obstacle): Promise<Plan> {
  const slots: NewSlot[] = reason === plan.deferral ? [] : [{ dueAt, outcome: 'deferred', reason }];
  return recordSlots(tx, plan, slots, { checkAt: until, deferral: reason });
}
