import { newId } from '../../base/id.ts';
import type { Database } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import type { Reader } from '../../db/tables.ts';

export interface User {
  id: string;
  name: string;
  role: 'admin' | 'member';
  timeZone: string | null;
  /** For the caller of a request: the stored key that it came with, if it did. */
  keyId?: string;
}

declare module '../../db/tables.ts' {
  interface Tables {
    users: Omit<User, 'keyId'> & { passwordHash: string | null; createdAt: number };
  }
}

export const USER_COLUMNS = ['users.id', 'users.name', 'users.role', 'users.timeZone'] as const;

const selectFirstAdmin = prepared((sql) =>
  sql.selectFrom('users').select(USER_COLUMNS).where('role', '=', 'admin').orderBy('createdAt').limit(1),
);

/** The oldest admin, for whom the command line and `RETINUE_ADMIN_KEY` act. */
export async function firstAdmin(reader: Reader): Promise<User | undefined> {
  return (await selectFirstAdmin(reader, {}))[0];
}

const selectUser = prepared((sql, { id }: { id: string }) =>
  sql.selectFrom('users').select(USER_COLUMNS).where('id', '=', id),
);

export async function userById(reader: Reader, id: string | null): Promise<User | undefined> {
  return id === null ? undefined : (await selectUser(reader, { id }))[0];
}

/** A new database gets the user `admin`, who has no password and signs in by a link. */
export async function ensureAdmin(db: Database): Promise<User> {
  return (
    (await firstAdmin(db)) ??
    db.write(async (tx) => {
      await tx.lock('users');
      const existing = await firstAdmin(tx);
      if (existing) return existing;

      const admin = { id: newId(), name: 'admin', role: 'admin', timeZone: null } as const;
      await tx.sql
        .insertInto('users')
        .values({ ...admin, passwordHash: null, createdAt: tx.now })
        .execute();
      return admin;
    })
  );
}
