import * as z from 'zod';
import { storable } from '../../base/text.ts';
import type { Core } from '../../core/core.ts';
import { newSecret } from '../../core/people/credentials.ts';
import { mapPage, PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { handOverAll } from './backlog.ts';
import { WEBHOOK_PRESETS } from './presets.ts';
import { checkRules, Rules } from './rules.ts';
import {
  changeWebhook,
  createWebhook,
  lockWebhook,
  requireWebhook,
  viewOfWebhook,
  WebhookView,
} from './webhook.ts';

const NewWebhook = WebhookView.extend({
  url: z.string().describe('A secret, shown this once'),
  secret: z.string().nullable().describe('What the sender signs with, shown this once'),
});
export type NewWebhook = z.infer<typeof NewWebhook>;

const Fields = z.strictObject({
  label: z.string().trim().min(1).max(100).overwrite(storable),
  instructions: z
    .string()
    .trim()
    .max(10_000)
    .overwrite(storable)
    .nullish()
    .describe('What to do with a delivery'),
  ...Rules.shape,
  batchSeconds: z
    .int()
    .min(0)
    .max(86_400)
    .nullish()
    .describe('One turn answers the deliveries that come within this time of the first'),
  secret: z
    .string()
    .trim()
    .regex(/^[!-~]{8,500}$/, 'A signing secret has 8 to 500 letters, digits and signs, and no spaces')
    .nullish()
    .describe('The signing secret, where the sender makes it'),
});

export function webhookRoutes(deps: Core): Route[] {
  const { db, agents } = deps;

  return [
    route({
      method: 'GET',
      path: '/api/v1/hooks',
      summary: 'List the inbound webhooks, oldest first',
      access: 'admin',
      query: Paging,
      answer: PageOf(WebhookView),
      async handle({ query }) {
        const all = await db.sql
          .selectFrom('webhooks')
          .selectAll()
          .orderBy('createdAt')
          .orderBy('id')
          .execute();
        return mapPage(pageOfAll(all, query), viewOfWebhook);
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/agents/:agent/hooks',
      summary: 'Make an inbound webhook',
      access: 'admin',
      body: Fields.extend({
        isSigned: z.boolean().default(false).describe('Refuse a delivery that has no valid signature'),
        preset: z.enum(['github']).optional().describe('Supplies the expressions that are absent'),
      }),
      answer: NewWebhook,
      status: 201,
      async handle({ params, body: { isSigned, secret, preset, ...fields } }) {
        const agentId = agents.require(params.agent).id;
        await checkRules(fields);

        const signingSecret = secret ?? (isSigned ? newSecret() : null);
        const wish = { ...(preset && WEBHOOK_PRESETS[preset]), ...fields, agentId, signingSecret };
        const { webhook, token } = await db.write((tx) => createWebhook(tx, wish));
        return { ...viewOfWebhook(webhook), url: `${deps.url()}/hooks/${token}`, secret: signingSecret };
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/hooks/:id',
      summary: 'Read an inbound webhook',
      access: 'admin',
      answer: WebhookView,
      handle: async ({ params }) => viewOfWebhook(await requireWebhook(db, params.id)),
    }),

    route({
      method: 'PATCH',
      path: '/api/v1/hooks/:id',
      summary: 'Change an inbound webhook. What is absent is kept, and null clears',
      access: 'admin',
      body: Fields.partial(),
      answer: WebhookView,
      async handle({ params, body: { secret, ...fields } }) {
        await checkRules(fields);

        return db.write(async (tx) => {
          const webhook = await lockWebhook(tx, params.id);
          const signingSecret = secret === undefined ? webhook.signingSecret : secret;
          await changeWebhook(tx, webhook, { ...fields, signingSecret });
          return viewOfWebhook({ ...webhook, ...fields, signingSecret });
        });
      },
    }),

    route({
      method: 'DELETE',
      path: '/api/v1/hooks/:id',
      summary: 'Revoke an inbound webhook, and forget its deliveries. Its chats and their turns stay',
      access: 'admin',
      handle: ({ params }) =>
        db.write(async (tx) => {
          await handOverAll(tx, await lockWebhook(tx, params.id));
          await tx.sql.deleteFrom('webhooks').where('id', '=', params.id).execute();
        }),
    }),
  ];
}
