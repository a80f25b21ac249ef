import type { Agent } from '../../core/agents/agents.ts';
import type { User } from '../../core/people/users.ts';
import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import type { Reader } from '../../db/tables.ts';

export interface Entry {
  number: number;
  text: string;
  /** A member's id, or `AGENTS_OWN`. With none, the entry is shared by all. */
  owner: string | null;
}

declare module '../../db/tables.ts' {
  interface Tables {
    memories: Entry & { agentId: string; createdAt: number };
    memoryNumbers: { agentId: string; highest: number };
  }
}

/** For admins and unattended work. */
const AGENTS_OWN = 'agent';

export const MAX_ENTRY_CHARS = 2000;

const selectEntries = prepared(
  (sql, { agentId, own, person }: { agentId: string; own: string; person: string }) =>
    sql
      .selectFrom('memories')
      .select(['number', 'text', 'owner'])
      .where('agentId', '=', agentId)
      .where((eb) => eb('owner', 'is', null).or('owner', '=', own).or('owner', '=', person))
      .orderBy('number'),
);

/** What is shared, and what was saved in the agent's present space. A `person` keeps theirs on becoming an admin. */
export function readMemory(reader: Reader, { id, memberId }: Agent, person?: User): Promise<Entry[]> {
  return selectEntries(reader, { agentId: id, own: memberId ?? AGENTS_OWN, person: person?.id ?? '' });
}

/** Whatever reads entries in order to change them takes this first. */
export function lockMemory(tx: Tx, { id }: Agent): Promise<void> {
  return tx.lock(`memory ${id}`);
}

/** Returns its number. None is given twice: another chat may still know it as an entry that is forgotten since. */
export async function addEntry(tx: Tx, agent: Agent, text: string, isShared: boolean): Promise<number> {
  const { highest: number } = await tx.sql
    .insertInto('memoryNumbers')
    .values({ agentId: agent.id, highest: 1 })
    .onConflict((conflict) =>
      conflict.column('agentId').doUpdateSet((eb) => ({ highest: eb('memoryNumbers.highest', '+', 1) })),
    )
    .returning('highest')
    .executeTakeFirstOrThrow();

  const owner = isShared ? null : (agent.memberId ?? AGENTS_OWN);
  await tx.sql
    .insertInto('memories')
    .values({ agentId: agent.id, number, text, owner, createdAt: tx.now })
    .execute();
  return number;
}

export async function rewordEntry(tx: Tx, { id: agentId }: Agent, { number, text }: Entry): Promise<void> {
  await tx.sql
    .updateTable('memories')
    .set({ text })
    .where((eb) => eb.and({ agentId, number }))
    .execute();
}

export async function dropEntries(tx: Tx, { id }: Agent, entries: Entry[]): Promise<void> {
  if (entries.length === 0) return;

  const numbers = entries.map(({ number }) => number);
  await tx.sql.deleteFrom('memories').where('agentId', '=', id).where('number', 'in', numbers).execute();
}
