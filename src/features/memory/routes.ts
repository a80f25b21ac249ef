import * as z from 'zod';
import type { Core } from '../../core/core.ts';
import { Member, spaceFor } from '../../core/people/space.ts';
import { mapPage, PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import type { Route } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import { readMemory } from './memory.ts';

const MemoryView = z.object({
  number: z.int(),
  text: z.string(),
  isShared: z.boolean().describe('Every person has it'),
});
export type MemoryView = z.infer<typeof MemoryView>;

export function memoryRoutes(core: Core): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/memory',
      summary: 'List what an agent remembers, oldest first',
      access: 'admin',
      query: Paging.extend({ member: Member }),
      answer: PageOf(MemoryView),
      async handle({ user, params, query }) {
        const entries = await readMemory(core.db, await spaceFor(core, user, params.agent, query.member));
        return mapPage(pageOfAll(entries, query), ({ number, text, owner }) => ({
          number,
          text,
          isShared: owner === null,
        }));
      },
    }),
  ];
}
