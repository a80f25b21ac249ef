import { DAY_MS } from '../../base/clock.ts';
import type { Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';
import type { Incoming } from './channel.ts';

/** A message that a bot received. Its row outlasts its content, so that a repeat is known for one. */
export interface Arrival {
  botId: string;
  key: string;
  /** Orders those that wait. */
  number: number;
  accountId: string;
  outcome: 'waiting' | 'taken' | 'stranger' | 'wrong-code';
  /** JSON, while it waits. */
  message: string | null;
  receivedAt: number;
}

declare module '../../db/tables.ts' {
  interface Tables {
    arrivals: Arrival;
  }
}

export type Waiting = Incoming & { receivedAt: number };

/** Longer than any service goes on repeating a message. */
const KEPT_MS = 7 * DAY_MS;
const PAGE = 200;

export async function hasArrived({ sql }: Reader, botId: string, key: string): Promise<boolean> {
  const arrivals = sql.selectFrom('arrivals').select('key');
  return !!(await arrivals.where((eb) => eb.and({ botId, key })).executeTakeFirst());
}

export async function record(
  tx: Tx,
  botId: string,
  message: Incoming,
  outcome: Arrival['outcome'],
): Promise<void> {
  const { last } = await tx.sql
    .selectFrom('arrivals')
    .select(({ fn }) => fn.max('number').as('last'))
    .where((eb) => eb.and({ botId, outcome: 'waiting' as const }))
    .executeTakeFirstOrThrow();

  await tx.sql
    .insertInto('arrivals')
    .values({
      botId,
      key: message.key,
      number: (last ?? 0) + 1,
      accountId: message.account.id,
      outcome,
      message: outcome === 'waiting' ? JSON.stringify(message) : null,
      receivedAt: tx.now,
    })
    .execute();
  await tx.sql
    .deleteFrom('arrivals')
    .where('botId', '=', botId)
    .where('outcome', 'in', ['taken', 'stranger', 'wrong-code'])
    .where('receivedAt', '<', tx.now - KEPT_MS)
    .execute();
}

/** Those of people who are not paired, since that time. */
export function strangersSince(
  { sql }: Reader,
  botId: string,
  since: number,
): Promise<Pick<Arrival, 'accountId' | 'outcome'>[]> {
  return sql
    .selectFrom('arrivals')
    .select(['accountId', 'outcome'])
    .where('botId', '=', botId)
    .where('outcome', 'in', ['stranger', 'wrong-code'])
    .where('receivedAt', '>', since)
    .execute();
}

/** The oldest that wait, in order. */
export async function waitingAt({ sql }: Reader, botId: string): Promise<Waiting[]> {
  const rows = await sql
    .selectFrom('arrivals')
    .select(['message', 'receivedAt'])
    .where((eb) => eb.and({ botId, outcome: 'waiting' as const }))
    .orderBy('number')
    .limit(PAGE)
    .execute();
  return rows.map(({ message, receivedAt }) => ({ ...JSON.parse(message ?? ''), receivedAt }));
}

/** Takes all of them or, if another node has taken any, none. */
export async function take(tx: Tx, botId: string, messages: Incoming[]): Promise<boolean> {
  const keys = messages.map(({ key }) => key);
  await lockBot(tx, botId);

  const waiting = tx.sql.selectFrom('arrivals').select('key').where('outcome', '=', 'waiting');
  const found = await waiting.where('botId', '=', botId).where('key', 'in', keys).execute();
  if (found.length < keys.length) return false;

  await tx.sql
    .updateTable('arrivals')
    .set({ outcome: 'taken', message: null })
    .where('botId', '=', botId)
    .where('key', 'in', keys)
    .execute();
  return true;
}

export function lockBot(tx: Tx, botId: string): Promise<void> {
  return tx.lock(`bot ${botId}`);
}
