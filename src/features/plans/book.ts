import type { BookSchedule } from '../../book/definition.ts';
import { elapsedSince, firstSlot } from '../../book/schedule/schedule.ts';
import type { StoredAgent } from '../../core/agents/agents.ts';
import type { Database, Tx } from '../../db/database.ts';
import { applyFields, emptySchedule, isSameSchedule, withLine } from './fields.ts';
import { changePlan, insertPlan, lockPlans, nextDue, type Plan } from './plan.ts';
import { shelvePlan, unshelvePlan } from './shelve.ts';
import { type NewSlot, recordSlots } from './slot.ts';

/** Makes the agent's plans match its book's `SCHEDULE`s. `timeZone` is for those that name none. */
export async function followBook(tx: Tx, agent: StoredAgent, timeZone: string): Promise<void> {
  await lockPlans(tx, agent.id);
  const stored = await tx.sql
    .selectFrom('plans')
    .selectAll()
    .where('agentId', '=', agent.id)
    .where('line', 'is not', null)
    .orderBy('createdAt')
    .execute();

  const keyOf = ({ line: _, ...entry }: BookSchedule): string => JSON.stringify(entry);
  const distinct = [...new Map(agent.definition.schedules.map((entry) => [keyOf(entry), entry])).values()];
  const matches = match(distinct, stored);

  const kept = new Set(matches.values());
  for (const plan of stored) {
    if (!kept.has(plan) && plan.shelvedState === null) await shelvePlan(tx, plan);
  }
  for (const entry of distinct) {
    const plan = matches.get(entry);
    await follow(tx, agent, entry, plan?.shelvedState ? await unshelvePlan(tx, plan) : plan, timeZone);
  }
}

/**
 * A plan stays the same one while its schedule or its message does. The closest matches are settled first. A shelved
 * one comes back only with its message, since many unrelated plans are `@daily`.
 */
function match(entries: BookSchedule[], plans: Plan[]): Map<BookSchedule, Plan> {
  type Likeness = (entry: BookSchedule, plan: Plan) => boolean;
  const hasLine: Likeness = (entry, plan) => entry.schedule === plan.line;
  const hasMessage: Likeness = (entry, plan) => entry.message === plan.message;
  const hasBoth: Likeness = (entry, plan) => hasLine(entry, plan) && hasMessage(entry, plan);
  const hasAll: Likeness = (entry, plan) =>
    hasBoth(entry, plan) && plan.gate === (entry.gate && JSON.stringify(entry.gate));
  const keepsLine: Likeness = (entry, plan) => hasLine(entry, plan) && plan.shelvedState === null;

  const matches = new Map<BookSchedule, Plan>();
  const free = new Set(plans.toSorted((a, b) => Number(!!a.shelvedState) - Number(!!b.shelvedState)));
  for (const isLike of [hasAll, hasBoth, hasMessage, keepsLine]) {
    for (const entry of entries) {
      const plan = !matches.has(entry) && [...free].find((candidate) => isLike(entry, candidate));
      if (plan && free.delete(plan)) matches.set(entry, plan);
    }
  }
  return matches;
}

async function follow(
  tx: Tx,
  agent: StoredAgent,
  entry: BookSchedule,
  earlier: Plan | undefined,
  timeZone: string,
): Promise<void> {
  const { schedule: line, message, gate, model, history } = entry;
  const schedule = applyFields(emptySchedule(timeZone), withLine({}, line), timeZone);
  const task = { message, model, history, gate: gate && JSON.stringify(gate) };
  const written = { ...schedule, ...task, line };

  // Where the line is the same, only the server's zone can differ. That neither repeats a slot nor drops one.
  const isSameLine = earlier?.line === line;
  if (isSameLine && earlier.state === 'ended') return void (await changePlan(tx, earlier, task));
  if (earlier && (isSameSchedule(earlier, schedule) || (isSameLine && isDue(earlier, tx.now)))) {
    return void (await changePlan(tx, earlier, written));
  }

  const dueAt = firstSlot(schedule, tx.now);
  // Ending would forget the pause, so the plan is kept for the day that its line comes back.
  if (earlier?.state === 'paused' && dueAt === null && !isSameLine) {
    await shelvePlan(tx, earlier);
    return follow(tx, agent, entry, undefined, timeZone);
  }

  const plan = earlier
    ? await recordSlots(tx, earlier, overdueSlotsOf(earlier, tx.now), {
        ...written,
        ...nextDue(earlier, dueAt),
      })
    : await insertPlan(tx, { ...written, agentId: agent.id, origin: 'book', dueAt });

  if (dueAt === null) {
    const reason = 'Its time had passed when the book was read.';
    await recordSlots(tx, plan, [{ dueAt: schedule.startsAt ?? tx.now, outcome: 'missed', reason }], {});
  }
}

function isDue(plan: Plan, now: number): plan is Plan & { dueAt: number } {
  return plan.dueAt !== null && plan.dueAt <= now;
}

function overdueSlotsOf(plan: Plan, now: number): NewSlot[] {
  if (!isDue(plan, now)) return [];

  const { count } = elapsedSince(plan, plan.dueAt, now);
  return [
    { dueAt: plan.dueAt, count, outcome: 'missed', reason: 'The SCHEDULE was changed before it could run.' },
  ];
}

/** The agents with a `SCHEDULE` that names no zone, and is stored with another than the server now has. */
export async function agentsInAnotherZone(db: Database, timeZone: () => string): Promise<Set<string>> {
  const plans = await db.sql
    .selectFrom('plans')
    .select(['agentId', 'line', 'timeZone'])
    .where('line', 'is not', null)
    .where('dueAt', 'is not', null)
    .execute();

  const moved = plans.filter(
    (plan) => plan.timeZone !== timeZone() && !withLine({}, plan.line ?? '').timeZone,
  );
  return new Set(moved.map(({ agentId }) => agentId));
}
