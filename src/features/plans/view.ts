import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import type { BookSchedule } from '../../book/definition.ts';
import { describeSchedule } from '../../book/schedule/describe.ts';
import type { Schedule } from '../../book/schedule/schedule.ts';
import type { Plan } from './plan.ts';
import { completeSlot, type NewSlot } from './slot.ts';

export const PlanView = z
  .object({
    id: z.string(),
    agentId: z.string(),
    message: z.string(),
    intervalMs: z.int().nullable(),
    cronExpression: z.string().nullable(),
    timeZone: z.string(),
    startsAt: z.iso.datetime().nullable(),
    endsAt: z.iso.datetime().nullable(),
    maxRunCount: z.int().nullable(),
    state: z.string().describe('active, paused, ended or cancelled'),
    dueAt: z.iso.datetime().nullable().describe('The next slot of an active plan'),
    deferral: z.string().nullable().describe('Why a single slot is overdue'),
    runCount: z.int(),
    description: z.string().describe('The schedule in plain words'),
    schedule: z.string().optional().describe('The words in which it was given, if it was'),
    origin: z.string().describe('book, agent or person'),
    ownerId: z.string().nullable().describe("Who asked for it. None for the agent's own"),
    replyChatId: z.string().nullable().describe('Where its reports go, besides the goal chat'),
    model: z.string().nullable(),
    history: z.string().describe('recent or none'),
    gate: z.array(z.string()).nullable().describe('The WHEN command'),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: 'Plan' });
export type PlanView = z.infer<typeof PlanView>;

export function gateOf({ gate }: Plan): BookSchedule['gate'] {
  return JSON.parse(gate ?? 'null');
}

export function viewOfSchedule(schedule: Schedule): Pick<PlanView, keyof Schedule> {
  const { intervalMs, cronExpression, timeZone, startsAt, endsAt, maxRunCount } = schedule;
  return {
    intervalMs,
    cronExpression,
    timeZone,
    startsAt: isoTime(startsAt),
    endsAt: isoTime(endsAt),
    maxRunCount,
  };
}

export function viewOfPlan(plan: Plan): PlanView {
  const { id, agentId, message, state } = plan;

  return {
    id,
    agentId,
    message,
    ...viewOfSchedule(plan),
    state,
    dueAt: state === 'active' ? isoTime(plan.dueAt) : null,
    deferral: plan.deferral,
    runCount: plan.runCount,
    description: describeSchedule(plan),
    ...(plan.wording && { schedule: plan.wording }),
    origin: plan.origin,
    ownerId: plan.ownerId,
    replyChatId: plan.replyChatId,
    model: plan.model,
    history: plan.history,
    gate: gateOf(plan)?.command ?? null,
    createdAt: isoTime(plan.createdAt),
  };
}

export const SlotView = z
  .object({
    dueAt: z.iso.datetime(),
    outcome: z.string().describe('fired, skipped, missed, deferred or failed'),
    reason: z.string().nullable(),
    count: z.int().describe('How many slots it stands for, from dueAt on'),
    isManual: z.boolean().describe('A person ran the plan'),
    turnId: z.string().nullable(),
    turnState: z.string().nullable(),
  })
  .meta({ id: 'Slot' });
export type SlotView = z.infer<typeof SlotView>;

export function viewOfSlot(slot: NewSlot, turnState: string | null): SlotView {
  const { dueAt, outcome, reason, count, isManual, turnId } = completeSlot(slot);
  return { dueAt: isoTime(dueAt), outcome, reason, count, isManual: !!isManual, turnId, turnState };
}
