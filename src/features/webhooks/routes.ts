import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { MAX_MESSAGE_BYTES } from '../../core/chats/messages.ts';
import type { Core } from '../../core/core.ts';
import { mapPage, PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { readBody } from '../../http/body.ts';
import { type Route, route } from '../../http/route.ts';
import { accept, checkSignature, deliveryIdOf, messageFor, webhookOf } from './receive.ts';
import { createWebhook, viewOfWebhook, WebhookView } from './webhook.ts';

const NewWebhook = WebhookView.extend({
  url: z.string().describe('A secret, shown this once'),
  secret: z.string().nullable().describe('What the sender signs with, shown this once'),
});
export type NewWebhook = z.infer<typeof NewWebhook>;

export function webhookRoutes(deps: Core): Route[] {
  const { db, agents } = deps;

  return [
    route({
      method: 'POST',
      path: '/hooks/:token',
      summary: 'Call a webhook. Its body, which is any text, becomes a message',
      access: 'anyone',
      headers: {
        'X-Hub-Signature-256': 'For a signed webhook: "sha256=" and the HMAC of the body, in hex',
        'Idempotency-Key':
          'A delivery with the same id is not queued again. Also X-GitHub-Delivery or Webhook-Id',
      },
      answer: z.object({
        turnId: z.string().nullable().describe("None for GitHub's ping"),
        isDuplicate: z.boolean(),
      }),
      status: 202,
      async handle({ params: { token }, c }) {
        const webhook = await webhookOf(db, token);
        const { incoming } = c.env;
        const post = { headers: incoming.headers, body: await readBody(incoming, MAX_MESSAGE_BYTES) };
        checkSignature(webhook, post);
        if (post.headers['x-github-event'] === 'ping') return { turnId: null, isDuplicate: false };

        const delivery = { token, text: await messageFor(webhook, post), deliveryId: deliveryIdOf(post) };
        try {
          return await db.write((tx) => accept(tx, delivery));
        } catch (error) {
          if (error instanceof Fault && error.kind === 'too-many') c.header('retry-after', '60');
          throw error;
        }
      },
    }),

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
      body: z.strictObject({
        label: z.string().trim().min(1).max(100),
        instructions: z.string().trim().max(10_000).optional().describe('What to do with a delivery'),
        isSigned: z.boolean().default(false).describe('Refuse a delivery that has no valid signature'),
      }),
      answer: NewWebhook,
      status: 201,
      async handle({ params, body }) {
        const agentId = agents.require(params.agent).id;
        const { webhook, token } = await db.write((tx) => createWebhook(tx, { ...body, agentId }));
        return {
          ...viewOfWebhook(webhook),
          url: `${deps.url()}/hooks/${token}`,
          secret: webhook.signingSecret,
        };
      },
    }),

    route({
      method: 'DELETE',
      path: '/api/v1/hooks/:id',
      summary: 'Revoke an inbound webhook. Its chat stays',
      access: 'admin',
      async handle({ params }) {
        const revoked = await db.write((tx) =>
          tx.sql.deleteFrom('webhooks').where('id', '=', params.id).returning('id').executeTakeFirst(),
        );
        if (!revoked) {
          throw new Fault(
            'not-found',
            'unknown_webhook',
            'There is no such webhook. List them to see their ids.',
          );
        }
      },
    }),
  ];
}
