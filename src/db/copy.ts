import type { Tx } from './database.ts';
import type { Tables } from './tables.ts';

export type Row = Record<string, unknown>;

/**
 * What moves between databases, each table after those that it refers to. The rest are rebuilt: the search
 * indexes differ by dialect, and a harness's conversation is made again from its chat.
 */
export const DURABLE_TABLES = [
  'users',
  'credentials',
  'settings',
  'agents',
  'bookVersions',
  'newcomers',
  'memories',
  'memoryNumbers',
  'chats',
  'messages',
  'events',
  'turns',
  'keyTurns',
  'attempts',
  'toolCalls',
  'holds',
  'approvals',
  'grants',
  'plans',
  'slots',
  'budgetNotices',
  'webhooks',
  'deliveries',
  'droppedFiles',
] as const satisfies (keyof Tables)[];

export const ROWS_AT_ONCE = 100;

/** Rows are copied as they are, whichever table they are of. */
export async function insertRows(tx: Tx, table: string, rows: Row[]): Promise<void> {
  if (rows.length > 0) {
    await tx.sql.withTables<Record<string, Row>>().insertInto(table).values(rows).execute();
  }
}
