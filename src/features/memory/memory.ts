import * as z from 'zod';
import { writeConfined } from '../../base/confined-path.ts';
import { Fault } from '../../base/errors.ts';
import { count } from '../../base/text.ts';
import type { Agent } from '../../core/agents/agents.ts';
import type { Core } from '../../core/core.ts';
import type { User } from '../../core/people/users.ts';
import type { Attempt } from '../../core/runner/ability.ts';
import { type Ability, defineTool } from '../../core/runner/ability.ts';
import type { Database, Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import type { Reader } from '../../db/tables.ts';

interface Entry {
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

const MAX_ENTRY_CHARS = 2000;
/** All of it goes with every turn. */
const MAX_MEMORY_CHARS = 16_000;

const MemoryWrite = z.object({
  text: z.string().trim().max(MAX_ENTRY_CHARS).optional().describe('One fact worth knowing in later chats'),
  forget: z
    .array(z.int())
    .max(200)
    .optional()
    .describe('Numbers of entries that are outdated, or that this one replaces'),
  shared: z.boolean().optional().describe('Save it for everyone who talks to you'),
});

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

/** An open agent's memory: rows, so that concurrent chats add to it without loss. */
export function memoryAbility({ db, log }: Core): Ability {
  // One at a time, and each reads afresh, so the last to finish has every entry.
  let mirroring = Promise.resolve();

  const tool = defineTool({
    name: 'memory_write',
    description:
      'Saves a fact to your memory, which you are given in later chats, and can drop outdated entries.',
    input: MemoryWrite,
    async run(change, attempt) {
      const result = await attempt.write((tx) => changeMemory(tx, attempt, change));

      mirroring = mirroring
        .then(() => mirror(db, attempt.agent))
        .catch((error) => log.warn(`MEMORY.md of ${attempt.agent.slug} could not be written`, error));
      await mirroring;
      return result;
    },
  });

  return {
    async prepare({ agent, owner }) {
      if (!agent.definition.isOpen) return {};

      const entries = await readMemory(db, agent, owner);
      return { tools: [tool], context: entries.length > 0 ? `Your memory:\n${listOf(entries)}` : undefined };
    },
  };
}

async function changeMemory(
  tx: Tx,
  { agent, owner }: Attempt,
  { text, forget = [], shared }: z.infer<typeof MemoryWrite>,
): Promise<string> {
  if (!text && forget.length === 0) {
    throw new Fault('invalid', 'empty_memory', 'Give a "text" to save, or entries to "forget".');
  }

  const agentId = agent.id;
  await tx.lock(`memory ${agentId}`);
  const all = await readMemory(tx, agent, owner);
  const kept = all.filter(({ number }) => !forget.includes(number));
  const dropped = all.filter((entry) => !kept.includes(entry));

  if (agent.memberId && (shared || dropped.some((entry) => entry.owner === null))) {
    const message =
      'What is shared cannot be changed in a member\'s turn, and nothing was. Save it without "shared", for this person alone.';
    throw new Fault('forbidden', 'shared_memory', message);
  }
  if (dropped.length > 0) {
    await tx.sql
      .deleteFrom('memories')
      .where('agentId', '=', agentId)
      .where(
        'number',
        'in',
        dropped.map(({ number }) => number),
      )
      .execute();
  }
  if (!text) return `Forgot ${dropped.length} of ${count(forget.length, 'item')}.`;

  const same = kept.find((entry) => entry.text === text && (!shared || entry.owner === null));
  if (same) return `Already saved as entry ${same.number}.`;

  const entry = {
    number: await nextNumber(tx, agentId),
    text,
    owner: shared ? null : (agent.memberId ?? AGENTS_OWN),
  };
  if (listOf([...kept, entry]).length > MAX_MEMORY_CHARS) {
    const message = `Your memory is full (${count(MAX_MEMORY_CHARS, 'character')}), and nothing was changed. Call again with "forget" naming entries to drop or merge.`;
    throw new Fault('too-large', 'memory_full', message);
  }
  await tx.sql
    .insertInto('memories')
    .values({ ...entry, agentId, createdAt: tx.now })
    .execute();
  return `Saved as entry ${entry.number}.`;
}

/** No number is given twice: another chat may still know it as an entry that has been forgotten since. */
async function nextNumber(tx: Tx, agentId: string): Promise<number> {
  const { highest } = await tx.sql
    .insertInto('memoryNumbers')
    .values({ agentId, highest: 1 })
    .onConflict((conflict) =>
      conflict.column('agentId').doUpdateSet((eb) => ({ highest: eb('memoryNumbers.highest', '+', 1) })),
    )
    .returning('highest')
    .executeTakeFirstOrThrow();
  return highest;
}

function listOf(entries: Entry[]): string {
  return entries.map(({ number, text }) => `[${number}] ${text.replaceAll('\n', '\n    ')}`).join('\n');
}

async function mirror(db: Database, agent: Agent): Promise<void> {
  const entries = (await readMemory(db, agent)).map(({ text }) => `- ${text.replaceAll('\n', '\n  ')}\n`);
  const heading = '# Memory\n\nA copy of what `memory_write` saved. Editing this file changes nothing.\n\n';
  await writeConfined(agent.workspace, 'MEMORY.md', heading + entries.join(''));
}
