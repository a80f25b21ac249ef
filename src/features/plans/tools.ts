import * as z from 'zod';
import { defineTool, type Tool } from '../../core/runner/ability.ts';
import type { BudgetDeps } from '../../core/spend/budget.ts';
import type { Database } from '../../db/database.ts';
import { PlanMessage, ScheduleFields, UsingFields } from './fields.ts';
import { authorOf, plansInSight } from './owner.ts';
import { cancelPlan, setPlan, updatePlan } from './rules.ts';
import { viewOfPlan } from './view.ts';

const message = PlanMessage.describe(
  'What to do on waking. It must stand alone: you will not see this chat then',
);

export function planTools(deps: BudgetDeps & { db: Database }): Tool[] {
  return [
    defineTool({
      name: 'plan_set',
      description:
        'Plans wake-ups: at each due time you get the message, and your reply goes to whoever asked. It is the only way to act later. Give intervalMs, cronExpression, or startsAt alone.',
      input: z.strictObject({ message, ...ScheduleFields.shape, ...UsingFields.shape }),
      run: (input, attempt) => attempt.write((tx) => setPlan(tx, deps, authorOf(attempt), input)),
    }),

    defineTool({
      name: 'plan_update',
      description: 'Changes a plan. A field that is left out is kept, and null clears it.',
      input: z.strictObject({
        id: z.string(),
        message: PlanMessage.optional(),
        ...ScheduleFields.shape,
        ...UsingFields.shape,
      }),
      run: ({ id, ...change }, attempt) =>
        attempt.write((tx) => updatePlan(tx, deps, authorOf(attempt), id, change)),
    }),

    defineTool({
      name: 'plan_cancel',
      description: 'Cancels a plan.',
      input: z.object({ id: z.string() }),
      run: ({ id }, attempt) => attempt.write((tx) => cancelPlan(tx, authorOf(attempt), id)),
    }),

    defineTool({
      name: 'plan_list',
      description: 'Lists your plans in full.',
      input: z.object({}),
      run: async (_, { agent }) => ({ plans: (await plansInSight(deps.db, agent)).map(viewOfPlan) }),
    }),
  ];
}
