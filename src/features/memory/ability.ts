import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { count, paragraphs } from '../../base/text.ts';
import { type Ability, type Attempt, defineTool } from '../../core/runner/ability.ts';
import type { Database, Tx } from '../../db/database.ts';
import type { Copies } from './copies.ts';
import { addEntry, dropEntries, lockMemory, MAX_ENTRY_CHARS, readMemory } from './entries.ts';
import { bearingOn, fitting, listOf, selectFor } from './selection.ts';

/** What goes with a message, and what a search returns. */
const PROMPT_CHARS = 16_000;
const SEARCH_CHARS = 6000;

const MemoryWrite = z.object({
  text: z.string().trim().max(MAX_ENTRY_CHARS).optional().describe('One fact worth knowing in later chats'),
  forget: z
    .array(z.int())
    .max(200)
    .optional()
    .describe('Numbers of entries that are outdated, or that this one replaces'),
  shared: z.boolean().optional().describe('Save it for everyone who talks to you'),
});

const MemorySearch = z.object({ query: z.string().min(1) });

/** An open agent's memory: rows, so that concurrent chats add to it without loss. */
export function memoryAbility(db: Database, copies: Copies): Ability {
  const write = defineTool({
    name: 'memory_write',
    description:
      'Saves a fact to your memory, which you are given in later chats, and can drop outdated entries.',
    input: MemoryWrite,
    async run(change, attempt) {
      const result = await attempt.write((tx) => changeMemory(tx, attempt, change));
      await copies.refresh(attempt.agent);
      return result;
    },
  });

  const search = defineTool({
    name: 'memory_search',
    description: 'Finds entries of your memory by their words, also those that you were not given.',
    input: MemorySearch,
    async run({ query }, { agent, owner }) {
      const found = bearingOn(await readMemory(db, agent, owner), query);
      return listOf(fitting(found, SEARCH_CHARS)) || 'Nothing matches. Try other words.';
    },
  });

  return {
    async prepare({ agent, owner, text, windowTokens, capabilities }) {
      if (!agent.definition.isOpen) return {};

      const entries = await readMemory(db, agent, owner);
      // Of a small window, memory takes no more than about an eighth.
      const given = selectFor(entries, text, Math.min(PROMPT_CHARS, windowTokens / 2));
      const context = given.length > 0 ? `Your memory:\n${listOf(given)}` : undefined;
      if (given.length === entries.length) return { tools: [write], context };

      const gap = `Those are ${given.length} of its ${entries.length} entries: the newest, and those that may bear on the message.`;
      const remedy = capabilities.hasTools ? ' Find others with memory_search.' : '';
      return { tools: [write, search], context: paragraphs(context, gap + remedy) };
    },
  };
}

async function changeMemory(
  tx: Tx,
  { agent, owner }: Attempt,
  { text, forget = [], shared = false }: z.infer<typeof MemoryWrite>,
): Promise<string> {
  if (!text && forget.length === 0) {
    throw new Fault('invalid', 'empty_memory', 'Give a "text" to save, or entries to "forget".');
  }

  await lockMemory(tx, agent);
  const all = await readMemory(tx, agent, owner);
  const dropped = all.filter(({ number }) => forget.includes(number));

  if (agent.memberId && (shared || dropped.some((entry) => entry.owner === null))) {
    const message =
      'What is shared cannot be changed in a member\'s turn, and nothing was. Save it without "shared", for this person alone.';
    throw new Fault('forbidden', 'shared_memory', message);
  }
  await dropEntries(tx, agent, dropped);
  if (!text) return `Forgot ${dropped.length} of ${count(forget.length, 'item')}.`;

  const same = all.find(
    (entry) => entry.text === text && !dropped.includes(entry) && (!shared || entry.owner === null),
  );
  if (same) return `Already saved as entry ${same.number}.`;

  return `Saved as entry ${await addEntry(tx, agent, text, shared)}.`;
}
