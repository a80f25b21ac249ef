import { type RawBuilder, sql } from 'kysely';
import { DAY_MS, latestPossible, SECOND_MS } from '../../base/clock.ts';
import { newId } from '../../base/id.ts';
import { clip } from '../../base/text.ts';
import type { Database, Tx } from '../../db/database.ts';
import { Lease } from '../../db/lease.ts';
import type { Page, Paging } from '../../db/paging.ts';
import { readPage } from '../../db/paging.ts';
import { hook, topic } from '../../db/signals.ts';
import type { Reader } from '../../db/tables.ts';

export interface Notification {
  type: 'report' | 'failure' | 'hold' | 'approval' | 'question' | 'budget' | 'publish' | 'trial' | 'message';
  /** One line, none of it written by a model. */
  title: string;
  text: string;
  chatId: string | null;
  turnId: string | null;
}

/** A notification on its way to one address. The row goes once it has arrived. */
export interface Delivery {
  id: string;
  agentId: string;
  /** As the book has it. A variable is read at each try, so that correcting it mends what waits. */
  address: string;
  /** JSON. */
  notification: string;
  /** Those begun. Only the latest may write. */
  attempts: number;
  error: string | null;
  /** With none, it was given up. */
  nextAt: number | null;
  leaseUntil: number | null;
  /** When `nextAt` was worked out. */
  triedAt: number;
  /** A failure after this is the last. */
  expiresAt: number;
  createdAt: number;
}

declare module '../../db/tables.ts' {
  interface Tables {
    deliveries: Delivery;
  }
}

export type Recipient = Pick<Delivery, 'agentId' | 'address'>;

export const deliveriesChanged = topic('deliveries');

export const deliveryGivenUp = hook<Delivery>('delivery-given-up');

const LIFETIME_MS = 3 * DAY_MS;
/** How long one that was given up is still shown. */
const KEPT_MS = 30 * DAY_MS;
/** Twice the longest that a try may take. */
const LEASE = new Lease(30 * SECOND_MS);
const MAX_TEXT_CHARS = 16_000;

export async function post(tx: Tx, recipients: Recipient[], given: Notification): Promise<void> {
  for (const recipient of recipients) await postTo(tx, recipient, given);
}

/** Returns the delivery's id. */
export async function postTo(tx: Tx, { agentId, address }: Recipient, given: Notification): Promise<string> {
  const id = newId();
  const notification = JSON.stringify({ ...given, text: clip(given.text, MAX_TEXT_CHARS) });
  // Several may be posted in one millisecond, and each must still go after the one before.
  const createdAt = tx.sql
    .selectFrom('deliveries')
    .select(sql<number>`coalesce(max("createdAt") + 1, ${tx.now})`.as('next'))
    .where('address', '=', address)
    .where('nextAt', 'is not', null)
    .where('createdAt', '>=', tx.now);
  const times = { nextAt: tx.now, triedAt: tx.now, expiresAt: tx.now + LIFETIME_MS, createdAt };

  await tx.sql
    .insertInto('deliveries')
    .values({ id, agentId, address, notification, attempts: 0, ...times })
    .execute();
  tx.publish(deliveriesChanged, undefined);
  return id;
}

export type Head = Pick<Delivery, 'id' | 'attempts'> & { dueAt: number };

/** The oldest for each address. The rest wait behind it, which keeps their order and spares a busy service. */
export async function headsOf(db: Database): Promise<Head[]> {
  const ranked = db.sql
    .selectFrom('deliveries')
    .select(['id', 'attempts', dueAtOf(db.now()).as('dueAt')])
    .select(sql<number>`row_number() over (partition by address order by "createdAt", id)`.as('place'))
    .where('nextAt', 'is not', null);

  return db.sql
    .selectFrom(ranked.as('ranked'))
    .select(['id', 'attempts', 'dueAt'])
    .where('place', '=', 1)
    .orderBy('dueAt')
    .execute();
}

function dueAtOf(now: number): RawBuilder<number> {
  return sql`case when "triedAt" > ${latestPossible(now)} then 0 else coalesce("leaseUntil", "nextAt") end`;
}

/** Gives nothing if another node was quicker. */
export function claim(tx: Tx, { id, attempts }: Head): Promise<Delivery | undefined> {
  return tx.sql
    .updateTable('deliveries')
    .set({ attempts: attempts + 1, triedAt: tx.now, leaseUntil: LEASE.from(tx.now) })
    .where((eb) => eb.and({ id, attempts }))
    .where(dueAtOf(tx.now), '<=', tx.now)
    .returningAll()
    .executeTakeFirst();
}

/** For a try that has several steps. Says no if another node has taken the delivery over. */
export async function renew(tx: Tx, { id, attempts }: Pick<Delivery, 'id' | 'attempts'>): Promise<boolean> {
  const { numUpdatedRows } = await tx.sql
    .updateTable('deliveries')
    .set({ leaseUntil: LEASE.from(tx.now) })
    .where((eb) => eb.and({ id, attempts }))
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

/** Whether anything is still on its way to that address. */
export async function isAwaiting({ sql }: Reader, address: string): Promise<boolean> {
  const open = sql.selectFrom('deliveries').select('id').where('nextAt', 'is not', null);
  return !!(await open.where('address', '=', address).limit(1).executeTakeFirst());
}

export async function release(
  tx: Tx,
  { id, attempts }: Delivery,
  changes: Partial<Pick<Delivery, 'error' | 'nextAt'>>,
): Promise<void> {
  const released = await tx.sql
    .updateTable('deliveries')
    .set({ ...changes, leaseUntil: null, ...(changes.nextAt === null && { expiresAt: tx.now }) })
    .where((eb) => eb.and({ id, attempts }))
    .returningAll()
    .executeTakeFirst();

  if (released?.nextAt === null) await tx.fire(deliveryGivenUp, released);
  tx.publish(deliveriesChanged, undefined);
}

/** Removes those that were given up long ago. */
export async function pruneDeliveries(tx: Tx): Promise<void> {
  const { numDeletedRows } = await tx.sql
    .deleteFrom('deliveries')
    .where('nextAt', 'is', null)
    .where('expiresAt', '<', tx.now - KEPT_MS)
    .executeTakeFirstOrThrow();
  if (numDeletedRows > 0) tx.publish(deliveriesChanged, undefined);
}

/** Says whether there was such a delivery. */
export async function remove(tx: Tx, id: string): Promise<boolean> {
  const { numDeletedRows } = await tx.sql
    .deleteFrom('deliveries')
    .where('id', '=', id)
    .executeTakeFirstOrThrow();
  tx.publish(deliveriesChanged, undefined);
  return numDeletedRows > 0;
}

/** Makes it due now, with a new lifetime. Says whether there was such a delivery. */
export async function revive(tx: Tx, id: string): Promise<boolean> {
  const { numUpdatedRows } = await tx.sql
    .updateTable('deliveries')
    .set({ nextAt: tx.now, expiresAt: tx.now + LIFETIME_MS })
    .where('id', '=', id)
    .executeTakeFirstOrThrow();
  tx.publish(deliveriesChanged, undefined);
  return numUpdatedRows > 0;
}

/** Those whose last try failed, and those that wait behind one, newest first. */
export function listFailing({ sql }: Reader, paging: Paging): Promise<Page<Delivery>> {
  const blocked = sql
    .selectFrom('deliveries')
    .select('address')
    .where('error', 'is not', null)
    .where('nextAt', 'is not', null);
  const failing = sql
    .selectFrom('deliveries')
    .selectAll()
    .where((eb) => eb('error', 'is not', null).or('address', 'in', blocked));
  return readPage(failing, ['deliveries', 'createdAt', 'desc'], paging);
}

export async function countFailing({ sql }: Reader): Promise<number> {
  const { failing } = await sql
    .selectFrom('deliveries')
    .select(({ fn }) => fn.count<number>('error').as('failing'))
    .executeTakeFirstOrThrow();
  return failing;
}
