import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { newId } from '../../base/id.ts';
import { storable } from '../../base/text.ts';
import { type Chat, createChat, findChat } from '../../core/chats/chats.ts';
import { hashOf, newSecret } from '../../core/people/credentials.ts';
import type { Tx } from '../../db/database.ts';

export interface Webhook {
  id: string;
  agentId: string;
  /** Where its deliveries land. */
  chatId: string;
  label: string;
  /** What the agent is to do with a delivery. */
  instructions: string | null;
  tokenHash: string;
  /** Kept as it is, since checking a signature takes the secret itself. */
  signingSecret: string | null;
  /** The rate limit's count, which all nodes share. */
  windowEndsAt: number;
  windowCount: number;
  createdAt: number;
  lastUsedAt: number | null;
}

declare module '../../db/tables.ts' {
  interface Tables {
    webhooks: Webhook;
  }
}

export const WebhookView = z
  .object({
    id: z.string(),
    agentId: z.string(),
    chatId: z.string().describe('Where its deliveries land'),
    label: z.string(),
    instructions: z.string().nullable(),
    isSigned: z.boolean(),
    createdAt: z.iso.datetime(),
    lastUsedAt: z.iso.datetime().nullable(),
  })
  .meta({ id: 'Webhook' });
export type WebhookView = z.infer<typeof WebhookView>;

export function viewOfWebhook(webhook: Webhook): WebhookView {
  const { id, agentId, chatId, label, instructions, signingSecret } = webhook;
  const times = { createdAt: isoTime(webhook.createdAt), lastUsedAt: isoTime(webhook.lastUsedAt) };
  return { id, agentId, chatId, label, instructions, isSigned: signingSecret !== null, ...times };
}

interface Wish {
  agentId: string;
  label: string;
  instructions?: string;
  isSigned: boolean;
}

/** Only the token's hash is stored: this is the one time that it is seen. */
export async function createWebhook(
  tx: Tx,
  { agentId, label, instructions, isSigned }: Wish,
): Promise<{ webhook: Webhook; token: string }> {
  const token = newSecret();
  const webhook: Webhook = {
    id: newId(),
    agentId,
    chatId: newId(),
    label: storable(label),
    instructions: instructions ? storable(instructions) : null,
    tokenHash: hashOf(token),
    signingSecret: isSigned ? newSecret() : null,
    windowEndsAt: 0,
    windowCount: 0,
    createdAt: tx.now,
    lastUsedAt: null,
  };

  await tx.sql.insertInto('webhooks').values(webhook).execute();
  await chatOfWebhook(tx, webhook);
  return { webhook, token };
}

/** Made again if someone has deleted it. */
export async function chatOfWebhook(tx: Tx, { chatId: id, agentId, label }: Webhook): Promise<Chat> {
  const fields = { id, agentId, kind: 'user', ownerId: null, title: `Webhook: ${label}` } as const;
  return (await findChat(tx, id)) ?? createChat(tx, fields);
}
