import type { Tx } from '../../db/database.ts';
import type { Flag, Reader } from '../../db/tables.ts';

/**
 * A book that has no agent yet, and must get a new one: it was created through the API, or it was read as nobody's
 * and had an error. Without this record it would pass for the next agent of its name or path that lacks a file.
 */
export interface Newcomer {
  path: string;
  /** Its file is about to be written, so a reading that lacks the file must not drop the record. */
  isAwaited: Flag;
}

declare module '../../db/tables.ts' {
  interface Tables {
    newcomers: Newcomer;
  }
}

export function readNewcomers({ sql }: Reader): Promise<Newcomer[]> {
  return sql.selectFrom('newcomers').selectAll().execute();
}

export async function saveNewcomer(tx: Tx, newcomer: Newcomer): Promise<void> {
  await tx.sql
    .insertInto('newcomers')
    .values(newcomer)
    .onConflict((conflict) => conflict.column('path').doUpdateSet(newcomer))
    .execute();
}

export async function dropNewcomer(tx: Tx, path: string): Promise<void> {
  await tx.sql.deleteFrom('newcomers').where('path', '=', path).execute();
}
