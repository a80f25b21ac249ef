import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { describeSchedule } from '../../book/schedule/describe.ts';
import { wordingOf } from '../../book/schedule/line.ts';
import { firstSlot, slotsFrom } from '../../book/schedule/schedule.ts';
import { parseTime } from '../../book/schedule/time.ts';
import type { Core } from '../../core/core.ts';
import { agentFor } from '../../core/people/access.ts';
import type { User } from '../../core/people/users.ts';
import { WaitingFor } from '../../core/turns/turn.ts';
import { mapPage, type Page, PageOf, Paging } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { applyFields, emptySchedule, PlanMessage, ScheduleFields, UsingFields, withLine } from './fields.ts';
import { DraftForecast, forecastDraft } from './forecast.ts';
import { outlooksOf } from './outlook.ts';
import type { Author } from './owner.ts';
import { planFor } from './owner.ts';
import { listPlans, requirePlan } from './plan.ts';
import { type Changed, cancelPlan, setPlan, updatePlan } from './rules.ts';
import { PlanView, viewOfPlan } from './view.ts';

const Timing = ScheduleFields.extend({
  schedule: z.string().optional().describe('Or a line as in a book, such as "every weekday at 9:00"'),
});

const Listing = Paging.extend({ all: z.stringbool().default(false).describe('Also those that have ended') });

const ListedPlan = PlanView.extend({
  nextRunAt: z.iso.datetime().nullable().describe('When it will really run. None if that is not known'),
  waitingFor: WaitingFor.nullable().describe('Why that is not at its next slot'),
});
export type ListedPlan = z.infer<typeof ListedPlan>;

const ChangedPlan = PlanView.extend({ warning: z.string().nullable() });
export type ChangedPlan = z.infer<typeof ChangedPlan>;

export function planRoutes(deps: Core): Route[] {
  const { db, agents } = deps;

  const zoneOf = (user: User): string => user.timeZone ?? deps.timeZone();
  const authorFor = (user: User, agent: string): Author => ({
    agent: agents.require(agent),
    timeZone: zoneOf(user),
  });
  const list = async (
    user: User,
    query: z.infer<typeof Listing>,
    agentId?: string,
  ): Promise<Page<ListedPlan>> => {
    const ownerId = user.role === 'admin' ? undefined : user.id;
    const { items, next } = await listPlans(db, { agentId, ownerId }, query);
    return mapPage({ items: await outlooksOf(deps, items), next }, ({ plan, runsAt, waitingFor }) => ({
      ...viewOfPlan(plan),
      nextRunAt: isoTime(runsAt),
      waitingFor,
    }));
  };

  const flatten = ({ plan, warning }: Changed): ChangedPlan => ({ ...plan, warning: warning ?? null });

  return [
    route({
      method: 'GET',
      path: '/api/v1/plans',
      summary: "List every agent's plans that can still fire, oldest first. For a member, their own",
      access: 'member',
      query: Listing,
      answer: PageOf(ListedPlan),
      handle: ({ user, query }) => list(user, query),
    }),

    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/plans',
      summary: "List an agent's plans that can still fire, oldest first. For a member, their own",
      access: 'member',
      query: Listing,
      answer: PageOf(ListedPlan),
      handle: ({ user, params, query }) => list(user, query, agentFor(deps, user, params.agent).id),
    }),

    route({
      method: 'POST',
      path: '/api/v1/agents/:agent/plans',
      summary: 'Set a plan. If the agent has an identical one, that is the answer',
      access: 'admin',
      body: z.strictObject({ message: PlanMessage, ...Timing.shape, ...UsingFields.shape }),
      answer: ChangedPlan,
      status: 201,
      async handle({ user, params, body: { message, schedule, ...fields } }) {
        const author = authorFor(user, params.agent);
        const plan = { ...withLine(fields, schedule), message, wording: wordingOf(schedule) };
        return flatten(await db.write((tx) => setPlan(tx, deps, author, plan)));
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/plans/preview',
      summary: 'Say when a schedule would be due',
      access: 'member',
      body: Timing.extend({
        after: z.string().optional().describe('The time to take for now'),
        count: z.int().min(1).max(1000).default(5),
        agent: z.string().optional().describe('With it, an admin gets a forecast too'),
        planId: z
          .string()
          .optional()
          .describe("That agent's plan that the fields would change. What they leave out is kept"),
      }),
      answer: z.object({
        times: z.array(z.iso.datetime()),
        description: z.string(),
        timeZone: z.string(),
        forecast: DraftForecast.nullable(),
      }),
      async handle({ user, body: { after, count, agent, planId, schedule: line, ...fields } }) {
        const agentId = agent && user.role === 'admin' ? agents.require(agent).id : undefined;
        const plan = agentId && planId ? await requirePlan(db, planId, agentId) : undefined;
        const schedule = applyFields(
          plan ?? emptySchedule(zoneOf(user)),
          withLine(fields, line),
          zoneOf(user),
        );
        const now = after === undefined ? db.now() : parseTime(after, schedule.timeZone);

        const times: string[] = [];
        for (const slot of slotsFrom(schedule, firstSlot(schedule, now))) {
          if (times.push(isoTime(slot)) === Math.min(count, schedule.maxRunCount ?? count)) break;
        }
        const forecast = agentId ? await forecastDraft(db, schedule, { now, agentId, plan }) : null;
        return { times, description: describeSchedule(schedule), timeZone: schedule.timeZone, forecast };
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/plans/:id',
      summary: 'Read a plan',
      access: 'member',
      answer: PlanView,
      handle: async ({ user, params }) => viewOfPlan(await planFor(db, user, params.id)),
    }),

    route({
      method: 'PATCH',
      path: '/api/v1/plans/:id',
      summary: 'Change a plan. What is absent is kept, and null clears',
      access: 'admin',
      body: z.strictObject({ message: PlanMessage.optional(), ...Timing.shape, ...UsingFields.shape }),
      answer: ChangedPlan,
      async handle({ user, params: { id }, body: { message, schedule, ...fields } }) {
        const author = authorFor(user, (await requirePlan(db, id)).agentId);
        const change = { ...withLine(fields, schedule), message, wording: wordingOf(schedule) };
        return flatten(await db.write((tx) => updatePlan(tx, deps, author, id, change)));
      },
    }),

    route({
      method: 'DELETE',
      path: '/api/v1/plans/:id',
      summary: 'Cancel a plan, and its wake-up if that is still queued',
      access: 'member',
      answer: PlanView,
      async handle({ user, params: { id } }) {
        const author = authorFor(user, (await planFor(db, user, id)).agentId);
        return (await db.write((tx) => cancelPlan(tx, author, id))).plan;
      },
    }),
  ];
}
