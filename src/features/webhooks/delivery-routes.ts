import { sql } from 'kysely';
import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import type { Core } from '../../core/core.ts';
import { turnsById } from '../../core/turns/queries.ts';
import { TurnView, viewOfTurn } from '../../core/turns/turn.ts';
import { PageOf, Paging, pageOf, readCursor } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { loadsOf, requireDelivery } from './delivery.ts';
import { Receipt, sendAnyway } from './receive.ts';
import { applyRules, checkRules, Rules, Verdict } from './rules.ts';
import { lockWebhook, requireWebhook } from './webhook.ts';

const PREVIEW_CHARS = 200;

const WebhookDelivery = z
  .object({
    number: z.int(),
    event: z.string().nullable(),
    subject: z.string().nullable(),
    outcome: z.string().describe('accepted, dropped, error ("when" failed on it) or refused'),
    reason: z.string().nullable(),
    preview: z.string().describe('The beginning of what the agent is given'),
    repeats: z.int().describe('How often it came again, and was passed over'),
    turn: TurnView.nullable().describe('None unless it was accepted, or once its chat is deleted'),
    turnSize: z.int().describe('How many deliveries that turn answers'),
    receivedAt: z.iso.datetime(),
  })
  .meta({ id: 'WebhookDelivery' });
export type WebhookDelivery = z.infer<typeof WebhookDelivery>;

const DeliveryText = z.object({
  event: z.string().nullable(),
  body: z.string(),
  selection: Verdict.shape.selection,
});
export type DeliveryText = z.infer<typeof DeliveryText>;

export function deliveryRoutes(core: Core): Route[] {
  const { db } = core;

  return [
    route({
      method: 'GET',
      path: '/api/v1/hooks/:id/deliveries',
      summary: "List a webhook's deliveries with what became of each, newest first",
      access: 'admin',
      query: Paging,
      answer: PageOf(WebhookDelivery),
      async handle({ params, query }) {
        const webhook = await requireWebhook(db, params.id);
        const [before = Number.POSITIVE_INFINITY] = readCursor(query) ?? [];
        const rows = await db.sql
          .selectFrom('webhookDeliveries')
          .select(['number', 'event', 'subject', 'outcome', 'reason', 'repeats', 'turnId', 'receivedAt'])
          .select(sql<string>`substr(coalesce(selection, body), 1, ${sql.lit(PREVIEW_CHARS)})`.as('preview'))
          .where('webhookId', '=', webhook.id)
          .where('number', '<', Math.min(Math.max(before, 0), webhook.deliveryCount + 1))
          .orderBy('number', 'desc')
          .limit(query.limit + 1)
          .execute();

        const turnIds = [...new Set(rows.flatMap(({ turnId }) => turnId ?? []))];
        const [turns, loads] = [await turnsById(db, turnIds), await loadsOf(db, turnIds)];
        const views = rows.map(({ turnId, receivedAt, ...delivery }) => {
          const turn = turns.get(turnId ?? '');
          return {
            ...delivery,
            turn: turn ? core.gate.explain(viewOfTurn(turn)) : null,
            turnSize: loads.get(turnId)?.size ?? 0,
            receivedAt: isoTime(receivedAt),
          };
        });
        return pageOf(views, query.limit, ({ number }) => [number, '']);
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/hooks/:id/deliveries/:number',
      summary: "Read a delivery's body",
      access: 'admin',
      answer: DeliveryText,
      async handle({ params }) {
        const { event, body, selection } = await requireDelivery(db, params.id, Number(params.number));
        return { event, body, selection };
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/hooks/:id/deliveries/:number/try',
      summary: "Say what these expressions would make of a delivery. One that is absent is the webhook's own",
      access: 'admin',
      body: z.strictObject(Rules.shape),
      answer: Verdict,
      async handle({ params, body }) {
        await checkRules(body);
        const rules = { ...(await requireWebhook(db, params.id)), ...body };
        return applyRules(rules, await requireDelivery(db, params.id, Number(params.number)));
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/hooks/:id/deliveries/:number/send',
      summary: 'Give the agent a delivery that "when" did not let through',
      access: 'admin',
      answer: Receipt,
      status: 202,
      handle: ({ params }) =>
        db.write(async (tx) => {
          const webhook = await lockWebhook(tx, params.id);
          return sendAnyway(tx, core, webhook, await requireDelivery(tx, params.id, Number(params.number)));
        }),
    }),
  ];
}
