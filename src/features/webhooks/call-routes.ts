import { Fault } from '../../base/errors.ts';
import { MAX_MESSAGE_BYTES } from '../../core/chats/messages.ts';
import type { Core } from '../../core/core.ts';
import { readBody } from '../../http/body.ts';
import { type HttpContext, type Route, route } from '../../http/route.ts';
import { textOfPost } from './body.ts';
import { record } from './delivery.ts';
import { Receipt, receive } from './receive.ts';
import { applyRules, type Verdict } from './rules.ts';
import { envelopeOf } from './sender.ts';
import { checkSignature } from './signature.ts';
import { lockWebhook, type Webhook, webhookOf } from './webhook.ts';

const PROBE: Verdict = {
  outcome: 'dropped',
  reason: 'The sender only tested the address.',
  selection: null,
  subject: null,
};

export function callRoutes(core: Core): Route[] {
  const { db } = core;

  return [
    route({
      method: 'POST',
      path: '/hooks/:token',
      summary: 'Call a webhook. Its body, which is any text, becomes a message',
      access: 'anyone',
      headers: {
        'X-Hub-Signature-256':
          'For a signed webhook: "sha256=" and the HMAC of the body, in hex. The headers of Slack, Stripe, GitLab and Standard Webhooks do too',
        'Idempotency-Key':
          'A delivery with the same id is not queued again. Also X-GitHub-Delivery or Webhook-Id',
      },
      answer: Receipt,
      status: 202,
      async handle({ params, c }) {
        const webhook = await webhookOf(db, params.token);
        try {
          return await answer(core, webhook, c);
        } catch (error) {
          if (!(error instanceof Fault) || error.kind === 'unavailable') throw error;
          if (error.kind === 'too-many') c.header('retry-after', '60');

          const refusal = { outcome: 'refused', reason: error.message } as const;
          await db.write(async (tx) => record(tx, await lockWebhook(tx, webhook.id), refusal));
          throw error;
        }
      },
    }),
  ];
}

async function answer(core: Core, webhook: Webhook, c: HttpContext): Promise<Receipt | Response> {
  const { incoming } = c.env;
  const post = { headers: incoming.headers, body: await readBody(incoming, MAX_MESSAGE_BYTES) };
  if (webhook.signingSecret !== null) checkSignature(webhook.signingSecret, post, core.db.now());

  const body = await textOfPost(post);
  const { event, key, probe } = envelopeOf(post, body);
  const verdict = probe ? PROBE : await applyRules(webhook, { event, body });
  const receipt = await core.db.write((tx) =>
    receive(tx, core, webhook.id, { ...verdict, event, key, body }),
  );

  return probe?.challenge === undefined ? receipt : c.json({ challenge: probe.challenge }, 200);
}
