import type { Migration } from '../../db/migrate.ts';
import { runScript } from '../../db/migrations/script.ts';
/** The entries that were there before have no owner, and so stay common to all. */
export const MEMORY_MIGRATIONS: Migration[] = [
  (tx) => runScript(tx, 'alter table memories add column owner text'),
];
