import * as z from 'zod';
import { parseTime } from '../../book/schedule/time.ts';
import type { Core } from '../../core/core.ts';
import { allUsers } from '../../core/people/roster.ts';
import { totalsBy } from '../../core/spend/totals.ts';
import { mapPage, PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import type { Route } from '../../http/route.ts';
import { route } from '../../http/route.ts';

const SpendView = z
  .object({
    key: z
      .string()
      .nullable()
      .describe("The id, or the model's name. None for what had no person, plan or known model"),
    name: z.string().nullable().describe('Of an agent or a person'),
    turns: z.int().describe('Each counts once, with its consultations'),
    inputTokens: z.int(),
    cachedTokens: z.int().describe('The part of the input that was read from a cache'),
    outputTokens: z.int(),
    costUsd: z.number().nullable().describe('The known part of the cost. None if no call gave its cost'),
  })
  .meta({ id: 'Spend' });

const SpendQuery = Paging.extend({
  by: z.enum(['agent', 'person', 'model', 'plan']).default('agent'),
  from: z
    .string()
    .optional()
    .describe("ISO 8601, in the server's zone if it has no offset. By default, the beginning"),
  to: z.string().optional().describe('The same, and left out. By default, now'),
});

export function spendRoutes({ db, agents, timeZone }: Core): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/spend',
      summary: 'Add up the ledger by agent, person, model or plan, the costliest first',
      access: 'admin',
      query: SpendQuery,
      answer: PageOf(SpendView),
      async handle({ query }) {
        const from = query.from ? parseTime(query.from, timeZone()) : 0;
        const to = query.to ? parseTime(query.to, timeZone()) : Number.MAX_SAFE_INTEGER;
        const totals = await totalsBy(db, query.by, { from, to });
        totals.sort(
          (a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0) || (b.inputTokens ?? 0) - (a.inputTokens ?? 0),
        );

        const named = query.by === 'person' ? await allUsers(db) : [...agents.list(), ...agents.removed()];
        const names = new Map<string | null, string>(named.map(({ id, name }) => [id, name]));

        return mapPage(pageOfAll(totals, query), ({ key, turns, costUsd, ...tokens }) => ({
          key,
          name: names.get(key) ?? null,
          turns,
          inputTokens: tokens.inputTokens ?? 0,
          cachedTokens: tokens.cachedTokens ?? 0,
          outputTokens: tokens.outputTokens ?? 0,
          costUsd,
        }));
      },
    }),
  ];
}
