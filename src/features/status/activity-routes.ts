import * as z from 'zod';
import type { Core } from '../../core/core.ts';
import { agentFor } from '../../core/people/access.ts';
import { type Route, route } from '../../http/route.ts';
import { ActivityDay, activityByDay } from './activity.ts';

const ActivityView = z.object({ timeZone: z.string(), days: z.array(ActivityDay) });
export type ActivityView = z.infer<typeof ActivityView>;

export function activityRoutes(deps: Core): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/activity',
      summary: "Add up turns, tokens and cost by day, in the server's time zone",
      access: 'admin',
      query: z.object({
        agent: z.string().optional(),
        days: z.coerce.number().int().min(1).max(92).default(14),
      }),
      answer: ActivityView,
      async handle({ user, query }) {
        const agentId = query.agent ? agentFor(deps, user, query.agent).id : undefined;
        const timeZone = deps.timeZone();
        return { timeZone, days: await activityByDay(deps.db, { days: query.days, timeZone, agentId }) };
      },
    }),
  ];
}
