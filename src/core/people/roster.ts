import { Fault } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import { clip, storable } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import { hook } from '../../db/signals.ts';
import type { Reader, Tables } from '../../db/tables.ts';
import { disownChats } from '../chats/chats.ts';
import { accessRevoked } from './credentials.ts';
import { isGroup } from './groups.ts';
import { lockAccess } from './keys.ts';
import type { User } from './users.ts';

export type UserRow = Tables['users'];

const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._@+'-]{0,63}$/u;

/** A phone capitalises a name and adds a space to it, and it is still the same name. */
export function plainName(typed: string): string {
  return storable(typed).normalize('NFKC').trim().replace(/\s+/g, ' ').toLowerCase();
}

export function userNamed({ sql }: Reader, name: string): Promise<UserRow | undefined> {
  return sql.selectFrom('users').selectAll().where('name', '=', plainName(name)).executeTakeFirst();
}

export async function allUsers({ sql }: Reader): Promise<UserRow[]> {
  const users = await sql.selectFrom('users').selectAll().orderBy('createdAt').orderBy('id').execute();
  return users.filter((user) => !isGroup(user));
}

export async function setTimeZone(tx: Tx, id: string, timeZone: string | null): Promise<void> {
  await tx.sql.updateTable('users').set({ timeZone }).where('id', '=', id).execute();
}

export async function knownUser(reader: Reader, idOrName: string): Promise<UserRow> {
  const byId = reader.sql.selectFrom('users').selectAll().where('id', '=', storable(idOrName));
  const user = (await byId.executeTakeFirst()) ?? (await userNamed(reader, idOrName));
  if (user && !isGroup(user)) return user;

  const message = `There is no user "${clip(idOrName, 80)}". List them with "retinue users".`;
  throw new Fault('not-found', 'unknown_user', message);
}

export async function addUser(
  tx: Tx,
  fields: Pick<UserRow, 'name' | 'role' | 'passwordHash'>,
): Promise<UserRow> {
  const name = plainName(fields.name);
  if (!NAME.test(name)) {
    const message = `A name has 1 to 64 letters, digits, spaces or . _ @ + ' - and begins with a letter or digit. Choose another.`;
    throw new Fault('invalid', 'invalid_name', message);
  }

  await tx.lock('users');
  if (await userNamed(tx, name)) {
    throw new Fault('conflict', 'name_taken', `There is already a user "${name}". Choose another name.`);
  }

  const user = { ...fields, id: newId(), name, timeZone: null, createdAt: tx.now };
  await tx.sql.insertInto('users').values(user).execute();
  return user;
}

export async function changeRole(tx: Tx, user: User, role: User['role']): Promise<void> {
  if (role === user.role) return;
  if (role !== 'admin') await requireAnotherAdmin(tx, user);

  await tx.sql.updateTable('users').set({ role }).where('id', '=', user.id).execute();
  tx.publish(accessRevoked, undefined);
}

/** Fired while their row is still there. */
export const userRemoved = hook<User>('user-removed');

/** Their keys and sessions end. Their chats stay, for admins. */
export async function removeUser(tx: Tx, user: User): Promise<void> {
  await requireAnotherAdmin(tx, user);

  // The lock keeps them from starting a chat in between.
  await lockAccess(tx, [], user.id);
  await tx.fire(userRemoved, user);
  await disownChats(tx, user.id);
  await tx.sql.deleteFrom('users').where('id', '=', user.id).execute();
  tx.publish(accessRevoked, undefined);
}

async function requireAnotherAdmin(tx: Tx, { id, name }: User): Promise<void> {
  await tx.lock('users');
  const others = tx.sql.selectFrom('users').select('id').where('role', '=', 'admin').where('id', '!=', id);
  if (await others.limit(1).executeTakeFirst()) return;

  throw new Fault('conflict', 'last_admin', `"${name}" is the last admin. Make someone else an admin first.`);
}
