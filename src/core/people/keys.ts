import { Fault } from '../../base/errors.ts';
import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import type { Reader, Tables } from '../../db/tables.ts';
import { accessRevoked, issueCredential } from './credentials.ts';
import type { User } from './users.ts';

const MAX_KEYS = 100;

export interface Key {
  id: string;
  label: string | null;
  /** Of the user for whom it acts. */
  name: string;
  createdAt: number;
}

/** Oldest first. With no user, everyone's. */
export function keysOf({ sql }: Reader, userId?: string): Promise<Key[]> {
  return sql
    .selectFrom('credentials')
    .innerJoin('users', 'users.id', 'userId')
    .select(['credentials.id', 'label', 'users.name', 'credentials.createdAt'])
    .where((eb) => eb.and({ kind: 'key' as const, userId }))
    .orderBy('credentials.createdAt')
    .orderBy('credentials.id')
    .execute();
}

export async function issueKey(
  tx: Tx,
  { id: userId, name }: User,
  label: string,
): Promise<{ id: string; secret: string }> {
  if ((await keysOf(tx, userId)).length < MAX_KEYS)
    return issueCredential(tx, { kind: 'key', userId, label });

  const message = `"${name}" has reached the limit of ${MAX_KEYS} keys. Revoke one first.`;
  throw new Fault('too-many', 'too_many_keys', message);
}

/** Ends the keys, sessions and links that match. */
export async function revoke(
  tx: Tx,
  match: Partial<Pick<Tables['credentials'], 'id' | 'hash' | 'userId' | 'kind'>>,
): Promise<void> {
  await tx.sql
    .deleteFrom('credentials')
    .where((eb) => eb.and(match))
    .execute();
  tx.publish(accessRevoked, undefined);
}

/** Whether a caller's key, or else the caller, is still there. It then stays to the end of the transaction. */
export async function holdAccess(tx: Tx, { id, keyId }: User): Promise<boolean> {
  const isShared = tx.dialect === 'postgres' || undefined;
  return (await selectHolder(tx, { id, keyId: keyId ?? undefined, isShared })).length > 0;
}

const selectHolder = prepared(
  (sql, { id, keyId, isShared }: { id: string; keyId?: string; isShared?: true }) => {
    const holder = keyId
      ? sql.selectFrom('credentials').select('id').where('id', '=', keyId)
      : sql.selectFrom('users').select('id').where('id', '=', id);
    return isShared ? holder.forKeyShare() : holder;
  },
);

/** Waits for whoever holds these keys or this user by `holdAccess`, and keeps others from it. */
export async function lockAccess(tx: Tx, keyIds: string[], userId?: string): Promise<void> {
  if (tx.dialect === 'sqlite') return;

  await tx.sql
    .selectFrom('credentials')
    .select('id')
    .where('id', 'in', ['', ...keyIds])
    .forUpdate()
    .execute();
  if (userId) await tx.sql.selectFrom('users').select('id').where('id', '=', userId).forUpdate().execute();
}
