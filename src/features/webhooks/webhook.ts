import { hash } from 'node:crypto';
import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import { type Chat, createChat, findChat, lockChat } from '../../core/chats/chats.ts';
import { hashOf, newSecret } from '../../core/people/credentials.ts';
import { changed } from '../../core/subjects.ts';
import type { Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';

export interface Webhook {
  id: string;
  agentId: string;
  /** Where the deliveries land that have no subject. */
  chatId: string;
  label: string;
  /** What the agent is to do with a delivery. */
  instructions: string | null;
  when: string | null;
  select: string | null;
  subject: string | null;
  batchSeconds: number | null;
  tokenHash: string;
  /** Kept as it is, since checking a signature takes the secret itself. */
  signingSecret: string | null;
  /** The rate limit's count, which all nodes share. */
  windowEndsAt: number;
  windowCount: number;
  deliveryCount: number;
  /** The start of the day on which the admins were last told that deliveries wait, and that `when` failed. */
  waitNoticedOn: number | null;
  errorNoticedOn: number | null;
  createdAt: number;
  lastUsedAt: number | null;
}

declare module '../../db/tables.ts' {
  interface Tables {
    webhooks: Webhook;
  }
}

export const webhooksChanged = changed('webhooks');

export const WebhookView = z
  .object({
    id: z.string(),
    agentId: z.string(),
    chatId: z.string().describe('Where the deliveries land that have no subject'),
    label: z.string(),
    instructions: z.string().nullable(),
    when: z.string().nullable(),
    select: z.string().nullable(),
    subject: z.string().nullable(),
    batchSeconds: z.int().nullable(),
    isSigned: z.boolean(),
    createdAt: z.iso.datetime(),
    lastUsedAt: z.iso.datetime().nullable(),
  })
  .meta({ id: 'Webhook' });
export type WebhookView = z.infer<typeof WebhookView>;

export function viewOfWebhook(webhook: Webhook): WebhookView {
  const { id, agentId, chatId, label } = webhook;
  return {
    id,
    agentId,
    chatId,
    label,
    instructions: webhook.instructions || null,
    when: webhook.when || null,
    select: webhook.select || null,
    subject: webhook.subject || null,
    batchSeconds: webhook.batchSeconds || null,
    isSigned: webhook.signingSecret !== null,
    createdAt: isoTime(webhook.createdAt),
    lastUsedAt: isoTime(webhook.lastUsedAt),
  };
}

type Wish = Pick<Webhook, 'agentId' | 'label' | 'signingSecret'> &
  Partial<Pick<Webhook, 'instructions' | 'when' | 'select' | 'subject' | 'batchSeconds'>>;

/** Only the token's hash is stored: this is the one time that it is seen. */
export async function createWebhook(tx: Tx, wish: Wish): Promise<{ webhook: Webhook; token: string }> {
  const token = newSecret();
  const counts = { windowEndsAt: 0, windowCount: 0, deliveryCount: 0 };
  const webhook = await tx.sql
    .insertInto('webhooks')
    .values({ ...wish, ...counts, id: newId(), chatId: newId(), tokenHash: hashOf(token), createdAt: tx.now })
    .returningAll()
    .executeTakeFirstOrThrow();

  await chatOfWebhook(tx, webhook);
  return { webhook, token };
}

export async function webhookOf({ sql }: Reader, token: string): Promise<Webhook> {
  const found = sql.selectFrom('webhooks').selectAll().where('tokenHash', '=', hashOf(token));
  return found.executeTakeFirstOrThrow(unknownWebhook);
}

export function requireWebhook({ sql }: Reader, id: string): Promise<Webhook> {
  return sql.selectFrom('webhooks').selectAll().where('id', '=', id).executeTakeFirstOrThrow(unknownWebhook);
}

function unknownWebhook(): Fault {
  const message = 'This webhook is unknown or revoked. List those that exist with "retinue hooks".';
  return new Fault('not-found', 'unknown_webhook', message);
}

/** Whatever takes a delivery or changes a webhook takes this first. */
export async function lockWebhook(tx: Tx, id: string): Promise<Webhook> {
  await tx.lock(`webhook ${id}`);
  return requireWebhook(tx, id);
}

export async function changeWebhook(tx: Tx, { id }: Webhook, changes: Partial<Webhook>): Promise<void> {
  await tx.sql.updateTable('webhooks').set(changes).where('id', '=', id).execute();
  tx.publish(webhooksChanged, undefined);
}

/** A subject's chat is known by a hash, so nothing needs to be stored to find it again. */
export function chatIdOf({ id, chatId }: Webhook, subject: string | null): string {
  return subject === null ? chatId : hash('sha256', `${id} ${subject}`).slice(0, 32);
}

/** The chat of the webhook or of one of its subjects, locked. It is made again if someone has deleted it. */
export async function chatOfWebhook(tx: Tx, webhook: Webhook, subject: string | null = null): Promise<Chat> {
  const { agentId, label } = webhook;
  const id = chatIdOf(webhook, subject);
  const title = subject === null ? `Webhook: ${label}` : `${label}: ${subject}`;

  await lockChat(tx, id);
  return (await findChat(tx, id)) ?? createChat(tx, { id, agentId, kind: 'user', ownerId: null, title });
}
