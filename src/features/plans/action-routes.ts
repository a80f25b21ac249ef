import * as z from 'zod';
import type { Core } from '../../core/core.ts';
import { onBehalfOf } from '../../core/turns/on-behalf.ts';
import { turnsById } from '../../core/turns/queries.ts';
import { mapPage, PageOf, Paging, pageOf, readCursor } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { planFor } from './owner.ts';
import { lockPlans, requirePlan } from './plan.ts';
import { queueReview } from './review.ts';
import { planIsOver } from './rules.ts';
import { runNow } from './run-now.ts';
import { slotsBefore } from './slot.ts';
import { pausePlan, resumePlan } from './stop.ts';
import { PlanView, SlotView, viewOfPlan, viewOfSlot } from './view.ts';

const SWITCHES = [
  {
    verb: 'pause',
    change: pausePlan,
    summary: 'Pause a plan, and cancel its wake-up if that is still queued',
  },
  { verb: 'resume', change: resumePlan, summary: 'Resume a paused plan' },
] as const;

export function planActionRoutes(deps: Core): Route[] {
  const { db, agents } = deps;

  return [
    ...SWITCHES.map(({ verb, change, summary }) =>
      route({
        method: 'POST',
        path: `/api/v1/plans/:id/${verb}`,
        summary,
        access: 'member',
        answer: PlanView,
        handle: ({ user, params: { id } }) =>
          db.write(async (tx) => {
            await lockPlans(tx, (await planFor(tx, user, id)).agentId);
            const before = await requirePlan(tx, id);
            const plan = await change(tx, before);

            if (plan === before && plan.dueAt === null) throw planIsOver(plan);
            return viewOfPlan(plan);
          }),
      }),
    ),

    route({
      method: 'POST',
      path: '/api/v1/plans/:id/run',
      summary: 'Run a plan now, after its gate if it has one',
      access: 'admin',
      answer: SlotView,
      async handle({ user, params }) {
        const slot = await runNow(deps, params.id, user);
        return viewOfSlot(slot, slot.turnId ? 'queued' : null);
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/plans/:id/slots',
      summary: "List what became of a plan's slots, newest first",
      access: 'member',
      query: Paging,
      answer: PageOf(SlotView),
      async handle({ user, params, query }) {
        const plan = await planFor(db, user, params.id);
        const [before = plan.slotCount + 1] = readCursor(query) ?? [];

        const slots = await slotsBefore(db, plan.id, before, query.limit + 1);
        const turns = await turnsById(
          db,
          slots.flatMap(({ turnId }) => turnId ?? []),
        );
        return mapPage(
          pageOf(slots, query.limit, ({ number }) => [number, '']),
          (slot) => viewOfSlot(slot, turns.get(slot.turnId ?? '')?.state ?? null),
        );
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/agents/:agent/review',
      summary: 'Ask an agent to compare its plans with its goal, in its goal chat',
      access: 'admin',
      answer: z.object({ chatId: z.string(), turnId: z.string() }),
      status: 202,
      async handle({ user, params }) {
        const agent = agents.require(params.agent);
        const { chatId, id } = await db.write((tx) =>
          onBehalfOf(tx, user, () => queueReview(tx, agent.id, user)),
        );
        return { chatId, turnId: id };
      },
    }),
  ];
}
