import { randomInt } from 'node:crypto';
import { HOUR_MS } from '../../base/clock.ts';
import { newId } from '../../base/id.ts';
import { clip, storable } from '../../base/text.ts';
import type { ServiceName } from '../../book/definition.ts';
import { hashOf } from '../../core/people/credentials.ts';
import { type User, userById } from '../../core/people/users.ts';
import { changed } from '../../core/subjects.ts';
import { stopChat } from '../../core/turns/stop-chat.ts';
import type { Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';
import type { Incoming } from './channel.ts';

/** An account at a service that is known to be a user's. It counts for each bot of that service. */
export interface Pairing {
  id: string;
  service: ServiceName;
  accountId: string;
  accountName: string;
  userId: string;
  createdAt: number;
}

declare module '../../db/tables.ts' {
  interface Tables {
    pairings: Pairing;
    pairingCodes: { hash: string; userId: string; expiresAt: number };
    /** Where a bot can reach a person in private. Some services let it write only to those who wrote first. */
    homes: { pairingId: string; botId: string; place: string };
  }
}

/** With no sign that is easily read as another. Twelve of them are about 59 bits. */
const ALPHABET = 'ABCDEFGHJKMNPQRSTVWXYZ23456789';
const CODE = /^[a-z\d]{4}-[a-z\d]{4}-[a-z\d]{4}$/i;

const UNPAIRED = { code: 'revoked', message: 'The pairing of whoever asked for this turn was revoked.' };

export async function issueCode(tx: Tx, userId: string): Promise<{ code: string; expiresAt: number }> {
  const quarter = (): string =>
    Array.from({ length: 4 }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');
  const [code, expiresAt] = [`${quarter()}-${quarter()}-${quarter()}`, tx.now + HOUR_MS];

  await tx.sql.deleteFrom('pairingCodes').where('expiresAt', '<=', tx.now).execute();
  await tx.sql
    .insertInto('pairingCodes')
    .values({ hash: hashOf(code), userId, expiresAt })
    .execute();
  return { code, expiresAt };
}

/** What a message offers as a code, if it offers anything. */
export function codeIn({ command, text }: Pick<Incoming, 'command' | 'text'>): string | undefined {
  const code = text
    .trim()
    .replace(/^\/start\s+/i, '')
    .toUpperCase();
  return (command === 'start' && code !== '') || CODE.test(code) ? code : undefined;
}

/** Spends the code, and gives the user whose it was. */
export async function redeemCode(tx: Tx, code: string): Promise<User | undefined> {
  const spent = await tx.sql
    .deleteFrom('pairingCodes')
    .where('hash', '=', hashOf(code))
    .where('expiresAt', '>', tx.now)
    .returning('userId')
    .executeTakeFirst();
  return userById(tx, spent?.userId ?? null);
}

/** An account that was another user's leaves that user's chats behind. */
export async function pair(
  tx: Tx,
  service: ServiceName,
  account: Incoming['account'],
  user: User,
): Promise<Pairing> {
  const earlier = await personAt(tx, service, account.id);
  if (earlier?.user.id === user.id) return earlier.pairing;
  if (earlier) await revoke(tx, earlier.pairing.id);

  const names = { accountId: account.id, accountName: clip(storable(account.name), 100) };
  const pairing = { id: newId(), service, ...names, userId: user.id, createdAt: tx.now };
  await tx.sql.insertInto('pairings').values(pairing).execute();
  tx.publish(changed('channels'), undefined);
  return pairing;
}

/** Its chats stay in the app, but what is unanswered in them is cancelled. */
export async function revoke(tx: Tx, id: string): Promise<void> {
  const chats = await tx.sql.selectFrom('bindings').select('chatId').where('pairingId', '=', id).execute();
  await tx.sql.deleteFrom('pairings').where('id', '=', id).execute();

  for (const { chatId } of chats) await stopChat(tx, chatId, UNPAIRED);
  tx.publish(changed('channels'), undefined);
}

export interface Person {
  pairing: Pairing;
  user: User;
}

export function personAt(
  reader: Reader,
  service: ServiceName,
  accountId: string,
): Promise<Person | undefined> {
  return personWhere(reader, { service, accountId });
}

export async function personWhere(reader: Reader, fields: Partial<Pairing>): Promise<Person | undefined> {
  const [pairing] = await pairingsWhere(reader, fields);
  const user = await userById(reader, pairing?.userId ?? null);
  return pairing && user && { pairing, user };
}

export function pairingsWhere({ sql }: Reader, fields: Partial<Pairing>): Promise<Pairing[]> {
  return sql
    .selectFrom('pairings')
    .selectAll()
    .where((eb) => eb.and(fields))
    .orderBy('createdAt')
    .orderBy('id')
    .execute();
}

export async function setHome(tx: Tx, pairingId: string, botId: string, place: string): Promise<void> {
  await tx.sql
    .insertInto('homes')
    .values({ pairingId, botId, place })
    .onConflict((conflict) => conflict.columns(['pairingId', 'botId']).doUpdateSet({ place }))
    .execute();
}

export async function homeOf({ sql }: Reader, botId: string, accountId: string): Promise<string | null> {
  const home = await sql
    .selectFrom('homes')
    .innerJoin('pairings', 'pairings.id', 'pairingId')
    .select('place')
    .where((eb) => eb.and({ botId, accountId }))
    .executeTakeFirst();
  return home?.place ?? null;
}
