import type { Tx } from './database.ts';
import type { Owner } from './migrate.ts';
import type { Tables } from './tables.ts';

export type Row = Record<string, unknown>;

/**
 * What moves between databases, each table after those that it refers to. The search indexes differ by dialect,
 * and are rebuilt.
 */
const KERNEL_TABLES = [
  'users',
  'credentials',
  'settings',
  'agents',
  'bookVersions',
  'newcomers',

  'chats',
  'conversations',
  'messages',
  'events',
  'turns',
  'keyTurns',
  'attempts',
  'toolCalls',
  'holds',
  'outages',
  'approvals',
  'grants',
  'errands',

  'budgetNotices',

  'deliveries',
  'spend',
  'usageWindows',
  'files',
  'messageFiles',
] as const satisfies (keyof Tables)[];

export function durableTables(owners: Owner[]): (keyof Tables)[] {
  return [...KERNEL_TABLES, ...owners.flatMap(({ tables }) => tables?.durable ?? [])];
}

export const ROWS_AT_ONCE = 100;

/** Rows are copied as they are, whichever table they are of. */
export async function insertRows(tx: Tx, table: string, rows: Row[]): Promise<void> {
  if (rows.length > 0) {
    await tx.sql.withTables<Record<string, Row>>().insertInto(table).values(rows).execute();
  }
}
