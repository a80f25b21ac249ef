import * as z from 'zod';
import { latestPossible, MINUTE_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import type { Core } from '../../core/core.ts';
import { enqueue } from '../../core/turns/enqueue.ts';
import { findByKey } from '../../core/turns/queries.ts';
import { findTurn } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';
import { turnToJoin } from './backlog.ts';
import { countRepeat, type Delivery, record } from './delivery.ts';
import { messageFor } from './message.ts';
import { tellOfError, tellOfWait } from './notices.ts';
import type { Verdict } from './rules.ts';
import { changeWebhook, chatIdOf, chatOfWebhook, lockWebhook, type Webhook } from './webhook.ts';

const MAX_PER_MINUTE = 60;
const MAX_IN_A_TURN = 10_000;

/** A delivery, with what the webhook's rules made of it. */
type Arrival = Pick<Delivery, 'key' | 'event' | 'body'> & Verdict;

export const Receipt = z.object({
  turnId: z
    .string()
    .nullable()
    .describe('The turn that answers it, maybe with others. None if it was dropped, or its turn is deleted'),
  isDuplicate: z.boolean(),
});
export type Receipt = z.infer<typeof Receipt>;

/** Records a delivery, and queues it if it is wanted and new. Only those count toward the rate limit. */
export async function receive(tx: Tx, core: Core, webhookId: string, arrival: Arrival): Promise<Receipt> {
  const webhook = await lockWebhook(tx, webhookId);
  const earlier = await earlierTurnOf(tx, webhook, arrival);
  if (earlier) return receiptOfRepeat(tx, earlier);

  const window = arrival.outcome === 'accepted' ? windowAfter(webhook, tx.now) : undefined;
  const turnId = window ? await passOn(tx, core, webhook, arrival) : null;
  if (arrival.outcome === 'error') await tellOfError(tx, core, webhook);

  await record(tx, webhook, { ...arrival, turnId });
  await changeWebhook(tx, webhook, { ...window, lastUsedAt: tx.now });
  return { turnId, isDuplicate: false };
}

/** Queues a kept delivery that the webhook's `when` did not let through. */
export async function sendAnyway(tx: Tx, core: Core, webhook: Webhook, delivery: Delivery): Promise<Receipt> {
  if (delivery.outcome === 'refused') {
    const message = 'This delivery was refused, so its body was not kept. Have the sender repeat it.';
    throw new Fault('conflict', 'delivery_refused', message);
  }
  // One whose turn was deleted before it began has reached no agent, and can be sent again.
  const own = delivery.turnId && (await receiptOfRepeat(tx, delivery.turnId));
  if (own && (own.turnId || delivery.handedAt !== null)) return own;

  const earlier = await earlierTurnOf(tx, webhook, delivery);
  if (earlier) return receiptOfRepeat(tx, earlier);

  const turnId = await passOn(tx, core, webhook, delivery);
  await tx.sql
    .updateTable('webhookDeliveries')
    .set({ outcome: 'accepted', reason: 'An admin sent it on.', turnId })
    .where((eb) => eb.and({ webhookId: webhook.id, number: delivery.number }))
    .execute();
  return { turnId, isDuplicate: false };
}

/** The record of a delivery may outlive its turn. */
async function receiptOfRepeat(tx: Tx, turnId: string): Promise<Receipt> {
  return { turnId: (await findTurn(tx, turnId))?.id ?? null, isDuplicate: true };
}

/** A turn keeps its key after the record of its delivery has gone. */
async function earlierTurnOf(
  tx: Tx,
  webhook: Webhook,
  { key, subject }: Pick<Delivery, 'key' | 'subject'>,
): Promise<string | undefined> {
  if (key === null) return undefined;
  return (
    (await countRepeat(tx, webhook.id, key)) ?? (await findByKey(tx, chatIdOf(webhook, subject), key))?.id
  );
}

/** Returns the id of the turn that will answer it. */
async function passOn(
  tx: Tx,
  core: Core,
  webhook: Webhook,
  arrival: Omit<Arrival, 'outcome'>,
): Promise<string> {
  const chat = await chatOfWebhook(tx, webhook, arrival.subject);
  const joined = await turnToJoin(tx, core, webhook, chat.id);

  if (!joined) {
    const message = { chat, text: messageFor(webhook, arrival), idempotencyKey: arrival.key };
    return (await enqueue(tx, { ...message, source: 'webhook', thread: 'webhook' })).id;
  }
  if (joined.size >= MAX_IN_A_TURN) {
    const message = `This webhook has ${MAX_IN_A_TURN.toLocaleString('en-US')} deliveries waiting, which is the limit. Send this one again later.`;
    throw new Fault('too-many', 'backlog_full', message);
  }
  await tellOfWait(tx, core, webhook, joined.turn);
  return joined.turn.id;
}

/** The rate limit's count with one more delivery. */
function windowAfter({ windowEndsAt, windowCount }: Webhook, now: number): Partial<Webhook> {
  if (windowEndsAt <= now || windowEndsAt - MINUTE_MS > latestPossible(now)) {
    return { windowEndsAt: now + MINUTE_MS, windowCount: 1 };
  }
  if (windowCount < MAX_PER_MINUTE) return { windowCount: windowCount + 1 };

  const message = `This webhook has had its limit of ${MAX_PER_MINUTE} deliveries a minute. Send this one again later.`;
  throw new Fault('too-many', 'rate_limited', message);
}
