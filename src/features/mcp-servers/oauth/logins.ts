import type { Tx } from '../../../db/database.ts';
import type { Migration } from '../../../db/migrate.ts';
import { runScript } from '../../../db/migrations/script.ts';
import type { Reader } from '../../../db/tables.ts';

export interface Login {
  /** A `Remote`'s `loginId`. */
  id: string;
  /** JSON of the `Papers`, tokens included, while it is signed in. */
  papers: string | null;
  signedInAt: number | null;
  /** When the access token ends, if its issuer said. */
  expiresAt: number | null;
  /** Until then one node is renewing the tokens, since a refresh token may be good only once. */
  renewingUntil: number | null;
  /** JSON of the `Challenge` that only a new sign-in can meet. */
  challenge: string | null;
  /** Of a sign-in under way: the hash of its `state`, the JSON of its `Papers`, and when it lapses. */
  pendingHash: string | null;
  pendingPapers: string | null;
  pendingUntil: number | null;
}

declare module '../../../db/tables.ts' {
  interface Tables {
    mcpLogins: Login;
  }
}

export const LOGIN_MIGRATIONS: Migration[] = [
  (tx) =>
    runScript(
      tx,
      `create table "mcpLogins" (
        id text primary key, papers text, "signedInAt" bigint, "expiresAt" bigint, "renewingUntil" bigint,
        challenge text, "pendingHash" text, "pendingPapers" text, "pendingUntil" bigint
      )`,
    ),
];

export function findLogin({ sql }: Reader, id: string): Promise<Login | undefined> {
  return sql.selectFrom('mcpLogins').selectAll().where('id', '=', id).executeTakeFirst();
}

export async function saveLogin({ sql }: Tx, id: string, changes: Partial<Login>): Promise<void> {
  await sql
    .insertInto('mcpLogins')
    .values({ id, ...changes })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(changes))
    .execute();
}

export async function deleteLogin({ sql }: Tx, id: string): Promise<void> {
  await sql.deleteFrom('mcpLogins').where('id', '=', id).execute();
}

/** Gives the login whose sign-in has that `state`, once and only in time. */
export function takePending({ sql, now }: Tx, pendingHash: string): Promise<Login | undefined> {
  return sql
    .updateTable('mcpLogins')
    .set({ pendingHash: null })
    .where('pendingHash', '=', pendingHash)
    .where('pendingUntil', '>', now)
    .returningAll()
    .executeTakeFirst();
}

/** Locks the login until the transaction ends, whether it exists or not. */
export async function lockLogin(tx: Tx, id: string): Promise<Login | undefined> {
  await tx.lock(`mcp-login ${id}`);
  return findLogin(tx, id);
}
