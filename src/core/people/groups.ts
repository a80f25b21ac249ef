import { clip } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import { hashOf } from './credentials.ts';
import type { User } from './users.ts';

// A group on a channel is stored as a member whom nobody can list or sign in as. It owns the group's chats and plans,
// and so has a space of its own, by the same rules that keep one member's things from another's.

/** No person's name can begin with it. */
const MARK = '#';
const ID_PREFIX = 'group-';

export function isGroup({ name }: Pick<User, 'name'>): boolean {
  return name.startsWith(MARK);
}

export function isGroupId(id: string | null): boolean {
  return !!id?.startsWith(ID_PREFIX);
}

/** The id of the group that its channel knows by this key. It is made when it is first needed. */
export async function groupIdOf(tx: Tx, key: string, title: string): Promise<string> {
  const id = `${ID_PREFIX}${hashOf(key).replace(/\W/g, '').slice(0, 24)}`;
  const name = `${MARK}${clip(title, 48)} (${id.slice(-6)})`;

  await tx.sql
    .insertInto('users')
    .values({ id, name, role: 'member', timeZone: null, passwordHash: null, createdAt: tx.now })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return id;
}
