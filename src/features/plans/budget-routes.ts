import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import type { Core } from '../../core/core.ts';
import { mapPage, PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { balancesWithWarnings } from './warnings.ts';

const BudgetView = z
  .object({
    amount: z.number(),
    unit: z.string().describe('turns, tokens or dollars'),
    period: z.string().describe('day, week or month'),
    spent: z.number().nullable().describe('By unattended turns. Null if the harness reported none of it'),
    resetsAt: z.iso.datetime(),
    isDefault: z.boolean().describe("The server's cap, and no line of the book"),
    warning: z.string().nullable(),
  })
  .meta({ id: 'Budget' });
export type BudgetView = z.infer<typeof BudgetView>;

const BudgetsView = PageOf(BudgetView).extend({
  perTurn: z.array(z.object({ amount: z.number(), unit: z.string(), period: z.literal('turn') })),
});
export type BudgetsView = z.infer<typeof BudgetsView>;

export function budgetRoutes(deps: Core): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/budgets',
      summary: "List an agent's budgets, and what is spent of each",
      access: 'admin',
      query: Paging,
      answer: BudgetsView,
      async handle({ params, query }) {
        const agent = deps.agents.require(params.agent);
        const balances = pageOfAll(await balancesWithWarnings(deps, agent), query);
        return {
          ...mapPage(balances, ({ turns: _, resetsAt, ...balance }) => ({
            ...balance,
            resetsAt: isoTime(resetsAt),
          })),
          perTurn: agent.definition.turnBudgets.map((budget) => ({ ...budget, period: 'turn' as const })),
        };
      },
    }),
  ];
}
