import * as z from 'zod';
import type { Agent } from '../../core/agents/agents.ts';
import { writeConfined } from '../../base/confined-path.ts';
import { Fault } from '../../base/errors.ts';
import type { Logger } from '../../base/logger.ts';
import { count } from '../../base/text.ts';
import type { Database, Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import type { Reader } from '../../db/tables.ts';
import { type Ability, defineTool } from '../../core/runner/ability.ts';

interface Entry {
  number: number;
  text: string;
}

declare module '../../db/tables.ts' {
  interface Tables {
    memories: Entry & { agentId: string; createdAt: number };
    memoryNumbers: { agentId: string; highest: number };
  }
}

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
});

const selectEntries = prepared((sql, { agentId }: { agentId: string }) =>
  sql.selectFrom('memories').select(['number', 'text']).where('agentId', '=', agentId).orderBy('number'),
);

export function readMemory(reader: Reader, agentId: string): Promise<Entry[]> {
  return selectEntries(reader, { agentId });
}

/** An open agent's memory: rows, so that concurrent chats add to it without loss. */
export function memoryAbility(db: Database, log: Logger): Ability {
  // One at a time, and each reads afresh, so the last to finish has every entry.
  let mirroring = Promise.resolve();

  const tool = defineTool({
    name: 'memory_write',
    description:
      'Saves a fact to your memory, which you are given in every chat, and can drop outdated entries.',
    input: MemoryWrite,
    async run(change, attempt) {
      const result = await attempt.write((tx) => changeMemory(tx, attempt.agent.id, change));

      mirroring = mirroring
        .then(() => mirror(db, attempt.agent))
        .catch((error) => log.warn(`MEMORY.md of ${attempt.agent.slug} could not be written`, error));
      await mirroring;
      return result;
    },
  });

  return {
    async prepare({ agent }) {
      if (!agent.definition.isOpen) return {};

      const entries = await readMemory(db, agent.id);
      return { tools: [tool], context: entries.length > 0 ? `Your memory:\n${listOf(entries)}` : undefined };
    },
  };
}

async function changeMemory(
  tx: Tx,
  agentId: string,
  { text, forget = [] }: z.infer<typeof MemoryWrite>,
): Promise<string> {
  if (!text && forget.length === 0) {
    throw new Fault('invalid', 'empty_memory', 'Give a "text" to save, or entries to "forget".');
  }

  await tx.lock(`memory ${agentId}`);
  const all = await readMemory(tx, agentId);
  const kept = all.filter(({ number }) => !forget.includes(number));
  if (kept.length < all.length) {
    await tx.sql
      .deleteFrom('memories')
      .where('agentId', '=', agentId)
      .where('number', 'in', forget)
      .execute();
  }
  if (!text) return `Forgot ${all.length - kept.length} of ${count(forget.length, 'item')}.`;

  const same = kept.find((entry) => entry.text === text);
  if (same) return `Already saved as entry ${same.number}.`;

  const entry = { number: await nextNumber(tx, agentId), text };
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

async function mirror(db: Database, { id, workspace }: Agent): Promise<void> {
  const entries = (await readMemory(db, id)).map(({ text }) => `- ${text.replaceAll('\n', '\n  ')}\n`);
  const heading = '# Memory\n\nA copy of what `memory_write` saved. Editing this file changes nothing.\n\n';
  await writeConfined(workspace, 'MEMORY.md', heading + entries.join(''));
}
