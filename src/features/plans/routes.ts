import * as z from 'zod';
import type { User } from '../../core/people/users.ts';
import { isoTime } from '../../base/clock.ts';
import { describeSchedule } from '../../book/schedule/describe.ts';
import { firstSlot, slotsFrom } from '../../book/schedule/schedule.ts';
import { parseTime } from '../../book/schedule/time.ts';
import { applyFields, emptySchedule, PlanMessage, ScheduleFields, withLine } from './fields.ts';
import { type Author, requirePlan } from './plan.ts';
import { type Changed, cancelPlan, setPlan, updatePlan } from './rules.ts';
import { PlanView, viewOfPlan } from './view.ts';
import type { HttpDeps } from '../../core/core.ts';
import { mapPage, type Page, PageOf, Paging, readPage } from '../../http/paging.ts';
import { type Route, route } from '../../http/route.ts';

const Timing = ScheduleFields.extend({
  schedule: z.string().optional().describe('Or a line as in a book, such as "every weekday at 9:00"'),
});

const Listing = Paging.extend({ all: z.stringbool().default(false).describe('Also those that have ended') });

const ChangedPlan = PlanView.extend({ warning: z.string().nullable() });
export type ChangedPlan = z.infer<typeof ChangedPlan>;

export function planRoutes(deps: HttpDeps): Route[] {
  const { db, agents } = deps;

  const zoneOf = (user: User): string => user.timeZone ?? deps.timeZone();
  const authorFor = (user: User, agent: string): Author => ({
    agent: agents.require(agent),
    timeZone: zoneOf(user),
    turnId: null,
  });
  const flatten = ({ plan, warning }: Changed): ChangedPlan => ({ ...plan, warning: warning ?? null });

  return [
    route({
      method: 'GET',
      path: '/api/v1/plans',
      summary: "List every agent's plans that can still fire, oldest first",
      access: 'admin',
      query: Listing,
      answer: PageOf(PlanView),
      handle: ({ query }) => listPlans(deps, query),
    }),

    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/plans',
      summary: "List an agent's plans that can still fire, oldest first",
      access: 'admin',
      query: Listing,
      answer: PageOf(PlanView),
      handle: ({ params, query }) => listPlans(deps, query, agents.require(params.agent).id),
    }),

    route({
      method: 'POST',
      path: '/api/v1/agents/:agent/plans',
      summary: 'Set a plan. If the agent has an identical one, that is the answer',
      access: 'admin',
      body: z.strictObject({ message: PlanMessage, ...Timing.shape }),
      answer: ChangedPlan,
      status: 201,
      async handle({ user, params, body: { message, schedule, ...fields } }) {
        const author = authorFor(user, params.agent);
        const plan = { ...withLine(fields, schedule), message };
        return flatten(await db.write((tx) => setPlan(tx, deps, author, plan)));
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/plans/preview',
      summary: 'Say when a schedule would be due',
      access: 'admin',
      body: Timing.extend({
        after: z.string().optional().describe('The time to take for now'),
        count: z.int().min(1).max(1000).default(5),
      }),
      answer: z.object({ times: z.array(z.iso.datetime()), description: z.string() }),
      handle({ user, body: { after, count, schedule: line, ...fields } }) {
        const schedule = applyFields(emptySchedule(zoneOf(user)), withLine(fields, line), zoneOf(user));
        const now = after === undefined ? db.now() : parseTime(after, schedule.timeZone);

        const times: string[] = [];
        for (const slot of slotsFrom(schedule, firstSlot(schedule, now))) {
          if (times.push(isoTime(slot)) === Math.min(count, schedule.maxRunCount ?? count)) break;
        }
        return { times, description: describeSchedule(schedule) };
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/plans/:id',
      summary: 'Read a plan',
      access: 'admin',
      answer: PlanView,
      handle: async ({ params }) => viewOfPlan(await requirePlan(db, params.id)),
    }),

    route({
      method: 'PATCH',
      path: '/api/v1/plans/:id',
      summary: 'Change a plan. What is absent is kept, and null clears',
      access: 'admin',
      body: z.strictObject({ message: PlanMessage.optional(), ...Timing.shape }),
      answer: ChangedPlan,
      async handle({ user, params: { id }, body: { message, schedule, ...fields } }) {
        const author = authorFor(user, (await requirePlan(db, id)).agentId);
        const change = { ...withLine(fields, schedule), message };
        return flatten(await db.write((tx) => updatePlan(tx, deps, author, id, change)));
      },
    }),

    route({
      method: 'DELETE',
      path: '/api/v1/plans/:id',
      summary: 'Cancel a plan, and its wake-up if that is still queued',
      access: 'admin',
      answer: PlanView,
      async handle({ user, params: { id } }) {
        const author = authorFor(user, (await requirePlan(db, id)).agentId);
        return (await db.write((tx) => cancelPlan(tx, author, id))).plan;
      },
    }),
  ];
}

async function listPlans(
  { db }: HttpDeps,
  query: z.infer<typeof Listing>,
  agentId?: string,
): Promise<Page<PlanView>> {
  const plans = db.sql
    .selectFrom('plans')
    .selectAll()
    .$if(agentId !== undefined, (rows) => rows.where('agentId', '=', agentId ?? ''))
    .$if(!query.all, (rows) => rows.where('dueAt', 'is not', null));

  return mapPage(await readPage(plans, ['plans', 'createdAt', 'asc'], query), viewOfPlan);
}
