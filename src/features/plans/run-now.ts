import { Fault } from '../../base/errors.ts';
import type { User } from '../../core/people/users.ts';
import { onBehalfOf } from '../../core/turns/on-behalf.ts';
import { findTurn } from '../../core/turns/turn.ts';
import type { Database, Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';
import type { Harnesses } from '../../harness/harnesses.ts';
import { lockPlans, type Plan, requirePlan } from './plan.ts';
import { planIsOver } from './rules.ts';
import { type NewSlot, recordSlots } from './slot.ts';
import { gateOf } from './view.ts';
import { type WakeUpDeps, wakeUp } from './wake-up.ts';
import { runGate } from './when.ts';

/** Runs a plan for a person, gate and all. Its schedule and its run count stay as they are. */
export async function runNow(
  deps: WakeUpDeps & { db: Database; harnesses: Harnesses },
  id: string,
  user: User,
): Promise<NewSlot> {
  const seen = await requireRunnable(deps.db, id);
  const gate = gateOf(seen);
  const finding = gate
    ? await runGate(deps.harnesses.host, deps.agents.require(seen.agentId), gate)
    : undefined;

  const run = async (tx: Tx): Promise<{ id: string | null; slot: NewSlot }> => {
    const chat = await lockPlans(tx, seen.agentId);
    const plan = await requireRunnable(tx, id);

    const slot: NewSlot = {
      ...(await wakeUp(tx, chat, plan, { finding, user })),
      dueAt: tx.now,
      isManual: 1,
    };
    await recordSlots(tx, plan, [slot], { lastTurnId: slot.turnId ?? plan.lastTurnId });
    return { id: slot.turnId ?? null, slot };
  };
  return (await deps.db.write((tx) => onBehalfOf(tx, user, () => run(tx)))).slot;
}

async function requireRunnable(reader: Reader, id: string): Promise<Plan> {
  const plan = await requirePlan(reader, id);
  if (plan.state === 'cancelled') throw planIsOver(plan);

  const last = plan.lastTurnId === null ? undefined : await findTurn(reader, plan.lastTurnId);
  if (last?.endedAt !== null) return plan;

  const message = `The plan's last wake-up is still ${last.state}. Wait for it to end, or cancel it in the goal chat.`;
  throw new Fault('conflict', 'wake_up_unfinished', message);
}
