import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { parseTime } from '../../book/schedule/time.ts';
import type { Core } from '../../core/core.ts';
import { periodAround } from '../../core/spend/period.ts';
import { PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { Forecast, forecastPlans } from '../plans/index.ts';
import { csvResponse } from './csv.ts';
import { Grouping, nameOfPlan, SpendView, spendingBy } from './spending.ts';

const Listing = Paging.extend({
  agent: z.string().optional().describe('Only that of this agent'),
  format: z
    .enum(['json', 'csv'])
    .default('json')
    .describe('CSV holds every item, and is safe in a spreadsheet'),
});

const SpendQuery = Listing.extend({
  by: Grouping.default('agent'),
  period: z
    .enum(['day', 'week', 'month', 'last-day', 'last-week', 'last-month'])
    .optional()
    .describe('This or the last calendar period, as budgets count it. In place of `from` and `to`'),
  from: z
    .string()
    .optional()
    .describe("ISO 8601, in the server's zone if it has no offset. By default, the beginning"),
  to: z.string().optional().describe('The same, and left out. By default, now'),
});

const ForecastView = z
  .object({ planId: z.string(), agentId: z.string(), name: z.string(), ...Forecast.shape })
  .meta({ id: 'Forecast' });
export type ForecastView = z.infer<typeof ForecastView>;

export function spendRoutes(core: Core): Route[] {
  const { db, agents } = core;
  const idOf = (agent: string | undefined): string | undefined =>
    agent ? agents.require(agent).id : undefined;

  return [
    route({
      method: 'GET',
      path: '/api/v1/spend',
      summary: 'Add up the ledger by agent, person, model or plan, the costliest first',
      access: 'admin',
      query: SpendQuery,
      answer: PageOf(SpendView),
      async handle({ query }) {
        const items = await spendingBy(core, query.by, {
          ...spanOf(core, query),
          agentId: idOf(query.agent),
        });
        if (query.format === 'json') return pageOfAll(items, query);
        return csvResponse(`spend-by-${query.by}`, SpendView.keyof().options, items);
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/forecast',
      summary: "Forecast each active plan's runs and cost over the next 30 days, the costliest first",
      access: 'admin',
      query: Listing,
      answer: PageOf(ForecastView),
      async handle({ query }) {
        const items = (await forecastPlans(db, db.now(), idOf(query.agent)))
          .filter(({ plan }) => !agents.find(plan.agentId)?.isArchived)
          .map(({ plan, forecast }) => ({
            planId: plan.id,
            agentId: plan.agentId,
            name: nameOfPlan(core, plan),
            ...forecast,
          }))
          .sort((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0) || b.runs - a.runs);

        if (query.format === 'json') return pageOfAll(items, query);
        return csvResponse('forecast', ForecastView.keyof().options, items);
      },
    }),
  ];
}

function spanOf(
  { db, timeZone }: Core,
  { period, from, to }: z.infer<typeof SpendQuery>,
): { from: number; to: number } {
  const zone = timeZone();
  if (!period) {
    const span = {
      from: from ? parseTime(from, zone) : 0,
      to: to ? parseTime(to, zone) : Number.MAX_SAFE_INTEGER,
    };
    if (span.from < span.to) return span;
    throw new Fault(
      'invalid',
      'invalid_span',
      '"to" is left out, so it must be later than "from". Correct one of them.',
    );
  }
  if (from || to) {
    throw new Fault(
      'invalid',
      'invalid_span',
      'The time is given twice. Give either "period", or "from" and "to".',
    );
  }

  const length = period.endsWith('day') ? 'day' : period.endsWith('week') ? 'week' : 'month';
  const current = periodAround(length, zone, db.now());
  const { start, end } = period === length ? current : periodAround(length, zone, current.start - 1);
  return { from: start, to: end };
}
