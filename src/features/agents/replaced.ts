import { newId } from '../../base/id.ts';
import type { AgentChange } from '../../core/agents/record.ts';
import { findVersion } from '../../core/agents/versions.ts';
import type { Core } from '../../core/core.ts';
import type { Tx } from '../../db/database.ts';
import type { Migration } from '../../db/migrate.ts';
import { runScript } from '../../db/migrations/script.ts';
import type { Reader } from '../../db/tables.ts';
import type { BookFile } from './book-files.ts';

/** The text of a book that had errors, and so is no version, when the server wrote over it or removed it. */
interface Replaced {
  id: string;
  /** With none, the book at `path` had no agent yet. */
  agentId: string | null;
  path: string;
  source: string;
  createdAt: number;
}

declare module '../../db/tables.ts' {
  interface Tables {
    replacedBooks: Replaced;
  }
}

const TABLE = `
create table "replacedBooks" (
  id text primary key,
  "agentId" text references agents,
  path text not null,
  source text not null,
  "createdAt" bigint not null
);
`;

export const REPLACED_MIGRATIONS: Migration[] = [(tx) => runScript(tx, TABLE)];

const KEPT_FOR_EACH_BOOK = 10;

/** Call it before the file is replaced, once the books have been read. */
export async function keepReplaced({ db, agents }: Core, { path, source }: BookFile): Promise<void> {
  const agent = agents.list().find((it) => it.path === path);
  const running = agent && (await findVersion(db, agent.id, agent.version));
  if (source.trim() === '' || source === running?.source) return;

  await db.write(async (tx) => {
    const row = { id: newId(), agentId: agent?.id ?? null, path, source, createdAt: tx.now };
    const earlier = await replacedOf(tx, row);
    const spare = earlier.filter((it, at) => it.source === source || at >= KEPT_FOR_EACH_BOOK - 1);

    for (const { id } of spare) await tx.sql.deleteFrom('replacedBooks').where('id', '=', id).execute();
    await tx.sql.insertInto('replacedBooks').values(row).execute();
  });
}

/** Newest first. */
export function replacedOf(
  { sql }: Reader,
  { agentId, path }: Pick<Replaced, 'agentId' | 'path'>,
): Promise<Replaced[]> {
  return sql
    .selectFrom('replacedBooks')
    .selectAll()
    .where((eb) => eb.and(agentId ? { agentId } : { agentId, path }))
    .orderBy('createdAt', 'desc')
    .orderBy('id', 'desc')
    .execute();
}

/** A new agent takes over the texts that its book had before. */
export async function adoptReplaced(tx: Tx, { agent, previous }: AgentChange): Promise<void> {
  if (previous) return;
  await tx.sql
    .updateTable('replacedBooks')
    .set({ agentId: agent.id })
    .where((eb) => eb.and({ agentId: null, path: agent.path }))
    .execute();
}
