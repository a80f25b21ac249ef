import { Fault } from '../../base/errors.ts';
import { count } from '../../base/text.ts';
import { localTime } from '../../base/time-zone.ts';
import { badSchedule } from '../../book/schedule/refusal.ts';
import { firstSlot, type Schedule, SHORTEST_REPEAT_MS } from '../../book/schedule/schedule.ts';
import type { BudgetDeps } from '../../core/spend/budget.ts';
import type { Tx } from '../../db/database.ts';
import type { UsingFields } from './fields.ts';
import { applyFields, applyUsing, emptySchedule, isSameSchedule, type ScheduleFields } from './fields.ts';
import { outrunWarning } from './outrun.ts';
import type { Author } from './owner.ts';
import { isInSight, ownershipOf, plansInSight } from './owner.ts';
import { changePlan, insertPlan, lockPlans, nextDue, type Plan, requirePlan, unknownPlan } from './plan.ts';
import { dropPlan } from './stop.ts';
import { type PlanView, viewOfPlan } from './view.ts';

// The one set of rules for tools, the sidecar and people.

const MAX_LIVE_PLANS = 20;

type PlanFields = ScheduleFields & UsingFields & { message?: string; wording?: string | null };

/** What a change answers, and what its chip shows. */
export interface Changed {
  plan: PlanView;
  warning?: string;
}

export async function setPlan(
  tx: Tx,
  deps: BudgetDeps,
  author: Author,
  { message, model, history, wording = null, ...fields }: PlanFields & { message: string },
): Promise<Changed> {
  const { agent, timeZone, turn } = author;
  const schedule = applyFields(emptySchedule(timeZone), fields, timeZone);

  await lockPlans(tx, agent.id);
  const ownership = await ownershipOf(tx, author);
  const using = applyUsing({ model: null, history: 'recent' }, { model, history });
  const live = await plansInSight(tx, agent);
  const same = [...live, ...(await plansSetBy(tx, author))].find(
    (plan) =>
      plan.message === message &&
      isSameSchedule(plan, schedule) &&
      plan.ownerId === ownership.ownerId &&
      plan.model === using.model &&
      plan.history === using.history,
  );
  if (same) return changed(tx, deps, author, same);

  const dueAt = paced(requireSlot(schedule, tx.now), schedule, turn);
  checkRoom(live);
  const origin = turn ? 'agent' : 'person';
  const plan = await insertPlan(tx, {
    ...schedule,
    agentId: agent.id,
    message,
    wording,
    origin,
    ...ownership,
    ...using,
    originTurnId: turn?.id ?? null,
    dueAt,
  });
  return changed(tx, deps, author, plan);
}

export async function updatePlan(
  tx: Tx,
  deps: BudgetDeps,
  author: Author,
  id: string,
  { message, model, history, wording, ...fields }: PlanFields,
): Promise<Changed> {
  const plan = await lockOwnPlan(tx, author, id);
  if ([message, model, history, ...Object.values(fields)].every((value) => value === undefined)) {
    throw new Fault('invalid', 'no_change', 'The update changes nothing. Give a new message or schedule.');
  }

  const schedule = applyFields(plan, fields, author.timeZone);
  const isRescheduled = !isSameSchedule(plan, schedule);
  if (plan.state === 'cancelled' || (plan.state === 'ended' && !isRescheduled)) throw planIsOver(plan);

  let timing = {};
  if (isRescheduled) {
    if (plan.runCount >= (schedule.maxRunCount ?? Infinity)) {
      throw badSchedule(
        `The plan has already run ${count(plan.runCount, 'time')}. Allow it more runs, or lift the limit.`,
      );
    }
    if (plan.state === 'ended') checkRoom(await plansInSight(tx, author.agent));
    timing = nextDue(
      plan,
      keptSlot(plan, schedule) ?? paced(requireSlot(schedule, tx.now), schedule, author.turn),
    );
  }

  const repeatsAlike =
    plan.intervalMs === schedule.intervalMs && plan.cronExpression === schedule.cronExpression;
  const updated = await changePlan(tx, plan, {
    ...schedule,
    ...timing,
    ...applyUsing(plan, { model, history }),
    message: message ?? plan.message,
    wording: wording ?? (repeatsAlike ? plan.wording : null),
  });
  return changed(tx, deps, author, updated);
}

export async function cancelPlan(tx: Tx, author: Author, id: string): Promise<Changed> {
  let plan = await lockOwnPlan(tx, author, id);

  // A turn that takes its own plan back may then set it anew.
  if (plan.originTurnId === author.turn?.id) plan = await changePlan(tx, plan, { originTurnId: null });
  return { plan: viewOfPlan(await dropPlan(tx, plan)) };
}

export function planIsOver({ state }: Plan): Fault {
  const message = `This plan ${state === 'ended' ? 'has ended' : 'was cancelled'}. Set a new one.`;
  return new Fault('conflict', 'plan_over', message);
}

async function lockOwnPlan(tx: Tx, { agent, turn }: Author, id: string): Promise<Plan> {
  await lockPlans(tx, agent.id);
  const plan = await requirePlan(tx, id, agent.id);
  if (turn && !(await isInSight(tx, agent, plan))) throw unknownPlan(id);
  if (plan.origin !== 'book') return plan;

  const remedy = !turn ? `Edit ${agent.path}, or pause the plan.` : 'Only a person can change it, there.';
  throw new Fault('conflict', 'book_plan', `This plan is a SCHEDULE in the agent's book. ${remedy}`);
}

/** An earlier attempt may have set a plan that has since ended, and must not set it again. */
async function plansSetBy(tx: Tx, { agent, turn }: Author): Promise<Plan[]> {
  if (!turn) return [];
  return tx.sql
    .selectFrom('plans')
    .selectAll()
    .where('agentId', '=', agent.id)
    .where('originTurnId', '=', turn.id)
    .execute();
}

/** A plan that is only made longer or shorter keeps its rhythm. */
function keptSlot(plan: Plan, schedule: Schedule): number | null {
  const { endsAt, maxRunCount } = schedule;
  const isSameRhythm = isSameSchedule({ ...plan, endsAt, maxRunCount }, schedule);
  return isSameRhythm && (plan.dueAt ?? 0) <= (endsAt ?? Infinity) ? plan.dueAt : null;
}

function requireSlot(schedule: Schedule, now: number): number {
  const dueAt = firstSlot(schedule, now);
  if (dueAt !== null) return dueAt;

  const remedy = schedule.endsAt === null ? 'Give a later time.' : 'Let it end later.';
  throw badSchedule(
    `The plan has no slot in the future: it is now ${localTime(now, schedule.timeZone)}. ${remedy}`,
  );
}

/** Wake-ups that each plan the next are a repeat by another name, and get no shorter an interval. */
function paced(dueAt: number, schedule: Schedule, turn: Author['turn']): number {
  if (turn?.payer !== 'agent') return dueAt;

  const earliest = (turn.startedAt ?? turn.createdAt) + SHORTEST_REPEAT_MS;
  if (dueAt >= earliest) return dueAt;
  return (schedule.cronExpression !== null && firstSlot(schedule, earliest - 1)) || earliest;
}

function checkRoom(live: Plan[]): void {
  if (live.length < MAX_LIVE_PLANS) return;

  const message = `The agent already has ${MAX_LIVE_PLANS} plans, which is the limit. Cancel one first.`;
  throw new Fault('invalid', 'too_many_plans', message);
}

async function changed(tx: Tx, deps: BudgetDeps, { agent }: Author, plan: Plan): Promise<Changed> {
  const warning =
    plan.state === 'paused'
      ? 'This plan is paused, and will not run until a person resumes it.'
      : await outrunWarning(tx, deps, agent, plan.dueAt, tx.now);
  return { plan: viewOfPlan(plan), ...(warning && { warning }) };
}
