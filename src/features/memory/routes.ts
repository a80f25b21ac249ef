import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { storable } from '../../base/text.ts';
import type { Agent } from '../../core/agents/agents.ts';
import type { Core } from '../../core/core.ts';
import { Member, spaceFor, withPerson } from '../../core/people/space.ts';
import type { User } from '../../core/people/users.ts';
import type { Tx } from '../../db/database.ts';
import { mapPage, PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import type { Reader } from '../../db/tables.ts';
import { type Route, route } from '../../http/route.ts';
import type { Copies } from './copies.ts';
import { dropEntries, type Entry, lockMemory, MAX_ENTRY_CHARS, readMemory, rewordEntry } from './entries.ts';

const MemoryView = z.object({
  number: z.int(),
  text: z.string(),
  isShared: z.boolean().describe('Every person has it'),
});
export type MemoryView = z.infer<typeof MemoryView>;

/** Whose memory a request is about, and who asks. */
interface Visit {
  agent: Agent;
  user: User;
}

export function memoryRoutes(core: Core, copies: Copies): Route[] {
  const visit = async (user: User, idOrSlug: string, member?: string): Promise<Visit> => ({
    agent: withPerson(await spaceFor(core, user, idOrSlug, member), member ? undefined : user),
    user,
  });

  const change = async <Result>(
    visit: Visit,
    number: string,
    work: (tx: Tx, entry: Entry) => Promise<Result>,
  ): Promise<Result> => {
    const result = await core.db.write(async (tx) => {
      await lockMemory(tx, visit.agent);
      const entry = (await entriesOf(tx, visit)).find((entry) => String(entry.number) === number);
      if (entry) return work(tx, entry);

      const message = 'There is no such entry. The agent may have forgotten it: list the memory again.';
      throw new Fault('not-found', 'unknown_memory', message);
    });
    await copies.refresh(visit.agent);
    return result;
  };

  return [
    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/memory',
      summary: 'List what an agent remembers, oldest first. A member gets their own entries',
      access: 'member',
      query: Paging.extend({ member: Member }),
      answer: PageOf(MemoryView),
      async handle({ user, params, query }) {
        const entries = await entriesOf(core.db, await visit(user, params.agent, query.member));
        return mapPage(pageOfAll(entries, query), viewOf);
      },
    }),

    route({
      method: 'PATCH',
      path: '/api/v1/agents/:agent/memory/:number',
      summary: 'Reword an entry of the memory',
      access: 'member',
      query: z.object({ member: Member }),
      body: z.object({ text: z.string().trim().min(1).max(MAX_ENTRY_CHARS) }),
      answer: MemoryView,
      async handle({ user, params, query, body }) {
        const here = await visit(user, params.agent, query.member);

        return change(here, params.number, async (tx, entry) => {
          const reworded = { ...entry, text: storable(body.text) };
          await rewordEntry(tx, here.agent, reworded);
          return viewOf(reworded);
        });
      },
    }),

    route({
      method: 'DELETE',
      path: '/api/v1/agents/:agent/memory/:number',
      summary: 'Delete an entry of the memory',
      access: 'member',
      query: z.object({ member: Member }),
      async handle({ user, params, query }) {
        const here = await visit(user, params.agent, query.member);
        await change(here, params.number, (tx, entry) => dropEntries(tx, here.agent, [entry]));
      },
    }),
  ];
}

/** What is shared is for admins to read and change. */
async function entriesOf(reader: Reader, { agent, user }: Visit): Promise<Entry[]> {
  const entries = await readMemory(reader, agent, agent.memberId ? undefined : user);
  return entries.filter(({ owner }) => user.role === 'admin' || owner === user.id);
}

function viewOf({ number, text, owner }: Entry): MemoryView {
  return { number, text, isShared: owner === null };
}
