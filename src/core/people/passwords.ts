import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import type { Database, Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';
import { accessRevoked, hashOf } from './credentials.ts';

interface Cost {
  N: number;
  r: number;
  p: number;
}

/** One of OWASP's equally strong settings for scrypt, the one that takes 32 MiB. Each hash records its own. */
const COST: Cost = { N: 2 ** 15, r: 8, p: 3 };
const SALT_BYTES = 16;
const KEY_BYTES = 32;

function derive(password: string, salt: Buffer, cost: Cost): Promise<Buffer> {
  // Keyboards and systems differ in how they compose an accented letter.
  const composed = password.normalize('NFKC');
  return new Promise((resolve, reject) =>
    scrypt(composed, salt, KEY_BYTES, { ...cost, maxmem: 256 * cost.N * cost.r }, (error, key) =>
      error ? reject(error) : resolve(key),
    ),
  );
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(SALT_BYTES);
  const key = await derive(password, salt, COST);
  return ['scrypt', COST.N, COST.r, COST.p, salt.toString('base64url'), key.toString('base64url')].join('$');
}

/** Does the same work when there is no hash, so that the time it takes tells nobody which users exist. */
export async function matchesPassword(password: string, stored: string | null): Promise<boolean> {
  if (stored === null) {
    await hashPassword(password);
    return false;
  }

  const [, N, r, p, salt = '', key = ''] = stored.split('$');
  const cost = { N: Number(N), r: Number(r), p: Number(p) };
  const derived = await derive(password, Buffer.from(salt, 'base64url'), cost);
  return timingSafeEqual(derived, Buffer.from(key, 'base64url'));
}

export async function passwordHashOf({ sql }: Reader, userId: string): Promise<string | null> {
  const user = await sql
    .selectFrom('users')
    .select('passwordHash')
    .where('id', '=', userId)
    .executeTakeFirst();
  return user?.passwordHash ?? null;
}

/** Ends the user's sessions and links, but for the one whose secret is `keep`. Keys go on working. */
export async function storePassword(tx: Tx, userId: string, passwordHash: string, keep = ''): Promise<void> {
  await tx.lock('users');
  await tx.sql.updateTable('users').set({ passwordHash }).where('id', '=', userId).execute();
  await tx.sql
    .deleteFrom('credentials')
    .where('userId', '=', userId)
    .where('kind', '!=', 'key')
    .where('hash', '!=', hashOf(keep))
    .execute();
  tx.publish(accessRevoked, undefined);
}

/** Setting the password that the user already has changes nothing, and ends no session. */
export async function setPassword(db: Database, userId: string, password: string): Promise<void> {
  const stored = await passwordHashOf(db, userId);
  if (stored !== null && (await matchesPassword(password, stored))) return;

  const passwordHash = await hashPassword(password);
  await db.write((tx) => storePassword(tx, userId, passwordHash));
}
