import { sql } from 'kysely';
import type { Tx } from '../../db/database.ts';
import type { Flag, Reader } from '../../db/tables.ts';
import { changePlan, type Plan } from './plan.ts';

export interface Slot {
  planId: string;
  /** Its place in the plan's record. */
  number: number;
  dueAt: number;
  outcome: 'fired' | 'skipped' | 'missed' | 'deferred' | 'failed';
  reason: string | null;
  /** How many slots it stands for, from `dueAt` on. */
  count: number;
  /** A person ran the plan, outside its schedule. */
  isManual: Flag;
  turnId: string | null;
}

declare module '../../db/tables.ts' {
  interface Tables {
    slots: Slot;
  }
}

export type NewSlot = Pick<Slot, 'dueAt' | 'outcome'> &
  Partial<Pick<Slot, 'reason' | 'count' | 'isManual' | 'turnId'>>;

const KEPT_SLOTS = 1000;
const PRUNED_EVERY = 100;

export function completeSlot(slot: NewSlot): Omit<Slot, 'planId' | 'number'> {
  return { reason: null, count: 1, isManual: 0, turnId: null, ...slot };
}

/** Adds to the plan's record, and makes the changes that go with that. */
export async function recordSlots(
  tx: Tx,
  plan: Plan,
  slots: NewSlot[],
  changes: Partial<Plan>,
): Promise<Plan> {
  let slotCount = plan.slotCount;

  for (const slot of slots) {
    await tx.sql
      .insertInto('slots')
      .values({ ...completeSlot(slot), planId: plan.id, number: ++slotCount })
      .execute();

    if (slotCount % PRUNED_EVERY === 0) {
      await tx.sql
        .deleteFrom('slots')
        .where('planId', '=', plan.id)
        .where('number', '<=', slotCount - KEPT_SLOTS)
        .execute();
    }
  }
  return changePlan(tx, plan, { ...changes, slotCount });
}

export function lastSlotOf(tx: Tx, { id, slotCount }: Plan): Promise<Slot | undefined> {
  return tx.sql
    .selectFrom('slots')
    .selectAll()
    .where('planId', '=', id)
    .where('number', '=', slotCount)
    .executeTakeFirst();
}

export async function hasFired(tx: Tx, plan: Plan, dueAt: number): Promise<boolean> {
  if (plan.runCount === 0) return false;

  const fired = await tx.sql
    .selectFrom('slots')
    .select('number')
    .where('planId', '=', plan.id)
    .where('dueAt', '=', dueAt)
    .where(sql<boolean>`outcome = 'fired' and "isManual" = 0`)
    .executeTakeFirst();
  return fired !== undefined;
}

/** Newest first. */
export function slotsBefore({ sql }: Reader, planId: string, before: number, limit: number): Promise<Slot[]> {
  return sql
    .selectFrom('slots')
    .selectAll()
    .where('planId', '=', planId)
    .where('number', '<', before)
    .orderBy('number', 'desc')
    .limit(limit)
    .execute();
}
