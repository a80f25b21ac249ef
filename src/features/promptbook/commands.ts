import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import { saveToolCall } from '../../core/chats/tool-calls.ts';
import type { Effect } from '../../core/runner/ability.ts';
import type { BudgetDeps } from '../../core/spend/budget.ts';
import type { Tx } from '../../db/database.ts';
import type { Author, Plan } from '../plans/index.ts';
import {
  type Changed,
  cancelPlan,
  PlanMessage,
  ScheduleFields,
  setPlan,
  updatePlan,
  viewOfSchedule,
} from '../plans/index.ts';

// The sidecar's words for plans, which are Promptbook's.

/** A numeric string counts as its number, and an empty one clears. */
const Amount = z.preprocess(
  (value) => (typeof value !== 'string' ? value : value.trim() === '' ? null : Number(value)),
  z.int().positive().nullish(),
);

const Fields = ScheduleFields.extend({ milliseconds: Amount, intervalMs: Amount, maxRunCount: Amount });

const Action = z.object({ action: z.enum(['set', 'update', 'cancel']) });
const Command = z.discriminatedUnion('action', [
  Fields.extend({ action: z.literal('set'), message: PlanMessage }),
  Fields.extend({ action: z.literal('update'), timeoutId: z.string(), message: PlanMessage.optional() }),
  z.object({ action: z.literal('cancel'), timeoutId: z.string() }),
]);

/** Besides a command's own fields, those that come along when an entry of the list is copied. */
const KNOWN_FIELDS = new Set([
  ...Object.keys(Fields.shape),
  ...['action', 'message', 'timeoutId', 'agentPermanentId', 'dueAt', 'runCount'],
]);

export function plannedMessagesOf(plans: Plan[]): object[] {
  return plans.map((plan) => ({
    timeoutId: plan.id,
    dueAt: isoTime(plan.dueAt),
    message: plan.message,
    ...viewOfSchedule(plan),
    runCount: plan.runCount,
  }));
}

/** Applies one command to the author's agent, whatever agent it names. A refusal is a `Fault`. */
export async function applyCommand(
  tx: Tx,
  deps: BudgetDeps,
  author: Author,
  given: unknown,
): Promise<Changed> {
  const command = read(Command, given);
  if (command.action === 'cancel') return cancelPlan(tx, author, command.timeoutId);

  const { message, milliseconds, cronExpression, timeZone, startsAt, endsAt, maxRunCount } = command;
  const intervalMs = milliseconds === undefined ? command.intervalMs : milliseconds;
  const fields = { intervalMs, cronExpression, timeZone, startsAt, endsAt, maxRunCount };
  const changed =
    command.action === 'set'
      ? await setPlan(tx, deps, author, { ...fields, message: command.message })
      : await updatePlan(tx, deps, author, command.timeoutId, { ...fields, message });

  const ignored = Object.keys(given ?? {}).filter((name) => !KNOWN_FIELDS.has(name));
  if (ignored.length === 0) return changed;
  return {
    ...changed,
    warning: `Unknown fields were ignored: ${ignored.join(', ')}. ${changed.warning ?? ''}`.trim(),
  };
}

/** Applies a command and records it, or its refusal, as the call of a tool would be. */
export function commandEffect(deps: BudgetDeps, author: Author, command: unknown): Effect {
  return async (tx, turn) => {
    const call = { id: newId(), name: `plan_${read(Action, command).action}`, arguments: command };
    try {
      const result = await tx.savepoint(() => applyCommand(tx, deps, author, command));
      await saveToolCall(tx, turn, { ...call, state: 'done', result });
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      await saveToolCall(tx, turn, { ...call, state: 'failed', result: error.message });
    }
  };
}

function read<Value>(schema: z.ZodType<Value>, command: unknown): Value {
  const parsed = schema.safeParse(command);
  if (parsed.success) return parsed.data;

  const problems = parsed.error.issues.map(({ path, message }) => [...path, message].join(': '));
  throw new Fault('invalid', 'invalid_command', `A plan command is not valid. ${problems.join('; ')}.`);
}
