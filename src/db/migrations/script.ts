import { sql } from 'kysely';
import type { Tx } from '../database.ts';

/** Runs statements that each end with a semicolon and a blank line, or with the script. */
export async function runScript(tx: Tx, script: string): Promise<void> {
  for (const statement of script.split(/;\n\s*\n/)) await sql.raw(statement).execute(tx.sql);
}
