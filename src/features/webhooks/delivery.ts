import { sql } from 'kysely';
import { DAY_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { storable } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';
import { changeWebhook, type Webhook, webhooksChanged } from './webhook.ts';

/** One call of a webhook, and what became of it. */
export interface Delivery {
  webhookId: string;
  /** Counts the webhook's deliveries from 1. */
  number: number;
  /** A hash of the sender's id for it. */
  key: string | null;
  event: string | null;
  subject: string | null;
  /** `error`: the webhook's `when` failed on it. `refused`: the sender got an error, and no body is kept. */
  outcome: 'accepted' | 'dropped' | 'error' | 'refused';
  reason: string | null;
  /** A batch or a digest is a turn that several deliveries name. */
  turnId: string | null;
  repeats: number;
  receivedAt: number;
  /** When its turn was let run. */
  handedAt: number | null;
  /** What `select` made of the body. */
  selection: string | null;
  body: string;
}

declare module '../../db/tables.ts' {
  interface Tables {
    webhookDeliveries: Delivery;
  }
}

/** Longer than any budget's period, and than any sender goes on repeating. */
const KEPT_MS = 60 * DAY_MS;
/** Of each outcome that has no turn. */
const KEPT_UNACCEPTED = 200;
const PRUNED_EVERY = 20;

/** Its chat was deleted before its turn began, so no agent has seen it or will. */
const IS_LOST = sql<boolean>`("handedAt" is null and not exists (
  select 1 from turns where turns.id = "webhookDeliveries"."turnId"))`;
const IS_WAITING = sql<boolean>`exists (
  select 1 from turns where turns.id = "webhookDeliveries"."turnId" and turns."endedAt" is null)`;

export type NewDelivery = Pick<Delivery, 'outcome'> & Partial<Omit<Delivery, 'webhookId' | 'number'>>;

/** Takes a locked webhook. */
export async function record(tx: Tx, webhook: Webhook, given: NewDelivery): Promise<void> {
  const number = webhook.deliveryCount + 1;
  const reason = given.reason ? storable(given.reason) : null;
  const fields = { ...given, reason, body: storable(given.body ?? ''), repeats: 0, receivedAt: tx.now };

  await tx.sql
    .insertInto('webhookDeliveries')
    .values({ ...fields, webhookId: webhook.id, number })
    .execute();
  await changeWebhook(tx, webhook, { deliveryCount: number });
  if (number % PRUNED_EVERY === 0) await prune(tx, webhook.id);
}

async function prune(tx: Tx, webhookId: string): Promise<void> {
  const own = tx.sql.deleteFrom('webhookDeliveries').where('webhookId', '=', webhookId);
  await own.where('handedAt', '<', tx.now - KEPT_MS).execute();
  await own
    .where('handedAt', 'is', null)
    .where('outcome', '=', 'accepted')
    .where('receivedAt', '<', tx.now - KEPT_MS)
    .where((eb) => eb.not(IS_WAITING))
    .execute();

  for (const outcome of ['dropped', 'error', 'refused'] as const) {
    const newestToGo = tx.sql
      .selectFrom('webhookDeliveries')
      .select('number')
      .where((eb) => eb.and({ webhookId, outcome }))
      .orderBy('number', 'desc')
      .limit(1)
      .offset(KEPT_UNACCEPTED);
    await own.where('outcome', '=', outcome).where('number', '<=', newestToGo).execute();
  }
}

export async function requireDelivery(reader: Reader, webhookId: string, number: number): Promise<Delivery> {
  const delivery =
    (number | 0) === number &&
    (await reader.sql
      .selectFrom('webhookDeliveries')
      .selectAll()
      .where((eb) => eb.and({ webhookId, number }))
      .executeTakeFirst());
  if (delivery) return delivery;

  const message = 'This webhook has no such delivery, or keeps it no longer. Choose one from its list.';
  throw new Fault('not-found', 'unknown_delivery', message);
}

/** If a delivery with this key was accepted and is not lost, counts a repeat of it and returns its turn's id. */
export async function countRepeat(tx: Tx, webhookId: string, key: string): Promise<string | undefined> {
  const first = await tx.sql
    .updateTable('webhookDeliveries')
    .set((eb) => ({ repeats: eb('repeats', '+', 1) }))
    .where((eb) => eb.and({ webhookId, key, outcome: 'accepted' as const }))
    .where((eb) => eb.not(IS_LOST))
    .returning('turnId')
    .executeTakeFirst();

  if (first) tx.publish(webhooksChanged, undefined);
  return first?.turnId ?? undefined;
}

/** How many deliveries each of these turns answers, and of which webhook. A turn with none is left out. */
export async function loadsOf(
  reader: Reader,
  turnIds: string[],
): Promise<Map<string | null, { webhookId: string; size: number; newest: number }>> {
  const rows = await reader.sql
    .selectFrom('webhookDeliveries')
    .select(({ fn }) => [
      'turnId',
      'webhookId',
      fn.countAll<number>().as('size'),
      fn.max('number').as('newest'),
    ])
    .where('turnId', 'in', ['', ...turnIds])
    .groupBy(['turnId', 'webhookId'])
    .execute();
  return new Map(rows.map(({ turnId, ...load }) => [turnId, load]));
}

export type Excerpt = Pick<Delivery, 'number' | 'event' | 'receivedAt'> & { text: string; length: number };

/** The beginning of what the agent is given of a turn's deliveries, newest first from that number on. */
export function excerptsOf(
  reader: Reader,
  turnId: string,
  { from = 2 ** 31 - 1, limit, chars }: { from?: number; limit: number; chars: number },
): Promise<Excerpt[]> {
  const text = sql`coalesce(selection, body)`;
  return reader.sql
    .selectFrom('webhookDeliveries')
    .select(['number', 'event', 'receivedAt'])
    .select(sql<string>`substr(${text}, 1, ${sql.lit(chars)})`.as('text'))
    .select(sql<number>`length(${text})`.as('length'))
    .where('turnId', '=', turnId)
    .where('number', '<=', from)
    .orderBy('number', 'desc')
    .limit(limit)
    .execute();
}

/** How many turns the webhook has begun since then. */
export async function turnsSince(reader: Reader, webhookId: string, since: number): Promise<number> {
  const { turns } = await reader.sql
    .selectFrom('webhookDeliveries')
    .select(({ fn }) => fn.count<number>('turnId').distinct().as('turns'))
    .where('webhookId', '=', webhookId)
    .where('handedAt', '>=', since)
    .executeTakeFirstOrThrow();
  return turns;
}
