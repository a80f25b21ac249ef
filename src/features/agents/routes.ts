import * as z from 'zod';
import type { Agent } from '../../core/agents/agents.ts';
import { DiagnosticView } from '../../core/agents/diagnostic-view.ts';
import type { Core } from '../../core/core.ts';
import { agentFor, maySeeAgent } from '../../core/people/access.ts';
import type { User } from '../../core/people/users.ts';
import { WaitingFor } from '../../core/turns/turn.ts';
import { mapPage, PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { linkedAgent } from './names.ts';

const Profile = z.object({
  fullName: z.string().nullable(),
  description: z.string().nullable(),
  visibility: z.string(),
  image: z.string().nullable(),
  color: z.string().nullable(),
  links: z.array(z.string()),
  disclaimer: z.string().nullable(),
  inputPlaceholder: z.string().nullable(),
  thinkingMessages: z.array(z.string()),
  greeting: z.string().nullable(),
  buttons: z.array(
    z.object({ label: z.string(), text: z.string(), action: z.string().describe('send or draft') }),
  ),
});

export const AgentView = z
  .object({
    id: z.string(),
    slug: z.string(),
    name: z.string(),
    profile: Profile,
    harness: z.string().nullable(),
    model: z.string().nullable(),
    isPaused: z.boolean(),
    isArchived: z.boolean(),
    waitingFor: WaitingFor.nullable().describe('Why a message sent now would wait'),
    book: z
      .object({ path: z.string(), version: z.int(), diagnostics: z.array(DiagnosticView) })
      .nullable()
      .describe('For admins. With an error among its diagnostics, the version is the last good one'),
  })
  .meta({ id: 'Agent' });
export type AgentView = z.infer<typeof AgentView>;

export function viewOfAgent({ gate, harnesses, bookshelf }: Core, user: User, agent: Agent): AgentView {
  const { id, slug, name, path, version, definition, isPaused, isArchived } = agent;
  const [target] = harnesses.lineupOf(definition);

  return {
    id,
    slug,
    name,
    profile: definition.profile,
    harness: target?.name ?? null,
    model: target?.model.name ?? null,
    isPaused,
    isArchived,
    waitingFor: gate.blockerOf(id),
    book: user.role === 'admin' ? { path, version, diagnostics: bookshelf.diagnosticsOf(agent) } : null,
  };
}

export function agentRoutes(deps: Core): Route[] {
  const pausing = (['pause', 'resume'] as const).map((verb) =>
    route({
      method: 'POST',
      path: `/api/v1/agents/:agent/${verb}`,
      summary:
        verb === 'pause' ? "Stop starting an agent's turns, until resumed" : "Start an agent's turns again",
      access: 'admin',
      answer: AgentView,
      async handle({ user, params }) {
        const { id } = agentFor(deps, user, params.agent);
        await deps.agents.setPaused(id, verb === 'pause');
        return viewOfAgent(deps, user, deps.agents.require(id));
      },
    }),
  );

  return [
    route({
      method: 'GET',
      path: '/api/v1/agents',
      summary: 'List the agents',
      access: 'member',
      query: Paging.extend({
        removed: z.stringbool().default(false).describe('Those that were removed instead, the latest first'),
      }),
      answer: PageOf(AgentView),
      handle({ user, query }) {
        const agents = query.removed ? deps.agents.removed() : deps.agents.list();
        const visible = agents.filter((agent) => maySeeAgent(user, agent));
        return mapPage(pageOfAll(visible, query), (agent) => viewOfAgent(deps, user, agent));
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/agents/:agent',
      summary: 'Read an agent, by id or slug. A former slug will do, unless another agent has it now',
      access: 'member',
      answer: AgentView,
      handle: async ({ user, params }) =>
        viewOfAgent(deps, user, await linkedAgent(deps, user, params.agent)),
    }),
    ...pausing,
  ];
}
