import { elapsedSince, isSingle } from '../../book/schedule/schedule.ts';
import { cancel } from '../../core/turns/end.ts';
import { findTurn } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';
import { changePlan, nextDue, type Plan } from './plan.ts';
import { recordSlots } from './slot.ts';

// The ways to stop a plan, and to start it again. Each takes a locked one, and leaves alone one that is over.

export async function pausePlan(tx: Tx, given: Plan): Promise<Plan> {
  const plan = await withdrawWakeUp(tx, given, 'The plan was paused before its wake-up began.');
  return plan.state === 'active' ? changePlan(tx, plan, nextDue({ state: 'paused' }, plan.dueAt)) : plan;
}

/** A repeating plan keeps its rhythm, and does not catch up. A single slot that has passed fires now. */
export async function resumePlan(tx: Tx, plan: Plan, reason = 'The plan was paused.'): Promise<Plan> {
  const { state, dueAt } = plan;
  if (state !== 'paused' || dueAt === null) return plan;
  if (dueAt > tx.now || isSingle(plan)) return changePlan(tx, plan, nextDue({ state: 'active' }, dueAt));

  const { count, next } = elapsedSince(plan, dueAt, tx.now);
  const skipped = { dueAt, count, outcome: 'skipped', reason } as const;
  return recordSlots(tx, plan, [skipped], nextDue({ state: 'active' }, next));
}

export async function dropPlan(tx: Tx, given: Plan): Promise<Plan> {
  const plan = await withdrawWakeUp(tx, given, 'The plan was cancelled before its wake-up began.');
  return plan.dueAt === null ? plan : changePlan(tx, plan, { ...nextDue(plan, null), state: 'cancelled' });
}

/** Cancels the plan's wake-up if it is still queued. If it never launched, its slot did not fire after all. */
export async function withdrawWakeUp(tx: Tx, plan: Plan, reason: string): Promise<Plan> {
  const turn = plan.lastTurnId === null ? undefined : await findTurn(tx, plan.lastTurnId);
  if (turn?.state !== 'queued') return plan;

  await cancel(tx, turn.id, { code: 'withdrawn', message: reason });
  if (turn.attempts > 0 || turn.inputTokens !== null) return plan;

  const slot = await tx.sql
    .updateTable('slots')
    .set({ outcome: 'skipped', reason })
    .where('planId', '=', plan.id)
    .where('turnId', '=', turn.id)
    .where('outcome', '=', 'fired')
    .returning(['dueAt', 'isManual'])
    .executeTakeFirst();
  if (!slot || slot.isManual) return plan;

  // The slot that ended the plan is owed again.
  const owed = isSingle(plan) ? slot.dueAt : elapsedSince(plan, slot.dueAt, slot.dueAt).next;
  return changePlan(tx, plan, {
    runCount: plan.runCount - 1,
    ...(plan.state === 'ended' && nextDue(plan, owed)),
  });
}
