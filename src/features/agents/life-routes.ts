import * as z from 'zod';
import type { Agent } from '../../core/agents/agents.ts';
import { eraseAgent, lossesOf } from '../../core/agents/erase.ts';
import { chatIdsOf } from '../../core/chats/listing.ts';
import type { Core } from '../../core/core.ts';
import type { User } from '../../core/people/users.ts';
import { PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { Life } from './life.ts';
import { Mending, Mentions, MentionView } from './mentions.ts';
import { linkedAgent } from './names.ts';
import { AgentView, viewOfAgent } from './routes.ts';

const Name = z.string().trim().max(200);
const Mend = z.boolean().default(false).describe('Also edit the books that refer to it');

const ChangedAgent = Mending.extend({ agent: AgentView });
export type ChangedAgent = z.infer<typeof ChangedAgent>;

const ErasureView = z.object({
  chats: z.int(),
  losses: z.array(z.string()).describe('Work that exists nowhere else'),
});
export type ErasureView = z.infer<typeof ErasureView>;

export function lifeRoutes(core: Core): Route[] {
  const { agents, bookshelf } = core;
  const life = new Life(core);

  /** Its file may have come or gone a moment ago. */
  const current = async (idOrSlug: string): Promise<Agent> => {
    await bookshelf.refresh();
    return agents.require(idOrSlug);
  };

  const changing = async (
    user: User,
    idOrSlug: string,
    change: (agent: Agent) => Promise<Mending>,
  ): Promise<ChangedAgent> => {
    const agent = await current(idOrSlug);
    const mending = await change(agent);
    return { ...mending, agent: viewOfAgent(core, user, agents.require(agent.id)) };
  };

  return [
    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/mentions',
      summary: 'List the lines of other books that refer to an agent',
      access: 'admin',
      query: Paging,
      answer: PageOf(MentionView),
      handle: async ({ params, query }) =>
        pageOfAll((await Mentions.of(core, agents.require(params.agent))).list(), query),
    }),

    route({
      method: 'POST',
      path: '/api/v1/agents/:agent/rename',
      summary: 'Rename an agent, by editing the first line of its book',
      access: 'admin',
      body: z.strictObject({ name: Name, mend: Mend }),
      answer: ChangedAgent,
      handle: ({ user, params, body }) =>
        changing(user, params.agent, (agent) => life.rename(agent, body.name, body.mend)),
    }),

    route({
      method: 'POST',
      path: '/api/v1/agents/:agent/mend',
      summary: 'Edit the books that still call an agent by a former name',
      access: 'admin',
      answer: ChangedAgent,
      handle: ({ user, params }) => changing(user, params.agent, (agent) => life.mend(agent)),
    }),

    route({
      method: 'POST',
      path: '/api/v1/agents/:agent/remove',
      summary: "Delete an agent's book. Everything else is kept, and nothing of it runs",
      access: 'admin',
      body: z.strictObject({ mend: Mend }),
      answer: ChangedAgent,
      handle: ({ user, params, body }) =>
        changing(user, params.agent, (agent) => life.remove(agent, body.mend)),
    }),

    route({
      method: 'POST',
      path: '/api/v1/agents/:agent/restore',
      summary: 'Bring a removed agent back, with the last good version of its book',
      access: 'admin',
      body: z.strictObject({ name: Name.optional().describe('If another agent has taken its own') }),
      answer: AgentView,
      async handle({ user, params, body }) {
        const agent = await current((await linkedAgent(core, user, params.agent)).id);
        await life.restore(agent, body.name);
        return viewOfAgent(core, user, agents.require(agent.id));
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/erasure',
      summary: 'Say what erasing an agent would destroy',
      access: 'admin',
      answer: ErasureView,
      async handle({ params }) {
        const agent = agents.require(params.agent);
        return { chats: (await chatIdsOf(core.db, agent.id)).length, losses: await lossesOf(core, agent) };
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/agents/:agent/erase',
      summary:
        'Delete for good all that is kept of a removed agent, named by its id. The ledger keeps what it cost',
      access: 'admin',
      body: z.strictObject({
        losses: z.array(z.string()).default([]).describe('Those of its erasure. 409 if there are others'),
      }),
      handle: async ({ params, body }) => eraseAgent(core, await current(params.agent), body.losses),
    }),
  ];
}
