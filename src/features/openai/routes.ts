import * as z from 'zod';
import { SECOND_MS } from '../../base/clock.ts';
import type { Agent } from '../../core/agents/agents.ts';
import { creationTimes } from '../../core/agents/versions.ts';
import type { Core } from '../../core/core.ts';
import { agentFor, maySeeAgent } from '../../core/people/access.ts';
import type { User } from '../../core/people/users.ts';
import { ask, Blocked } from '../../core/turns/ask.ts';
import { revocationOf } from '../../http/guard.ts';
import { hangUpOf } from '../../http/hang-up.ts';
import { type HttpContext, type Route, route } from '../../http/route.ts';
import { CHAT_HEADER, complete } from './completion.ts';
import { BadParameter, errorBody } from './errors.ts';
import { CompletionRequest, readQuestion } from './request.ts';
import { streamCompletion } from './stream.ts';

/** Ours, and Promptbook's two. */
const BASES = ['/v1', '/api/openai/v1', '/agents/:agent/api/openai/v1'];

const Model = z.object({
  id: z.string(),
  object: z.string(),
  created: z.int(),
  owned_by: z.string(),
  name: z.string(),
});

export function openaiRoutes(deps: Core): Route[] {
  return BASES.flatMap((base) => [
    route({
      method: 'POST',
      path: `${base}/chat/completions`,
      summary: "Ask an agent, in OpenAI's protocol",
      access: 'member',
      headers: { [CHAT_HEADER]: 'Continue the chat that an earlier answer named in this header' },
      body: CompletionRequest,
      errorBody,
      async handle({ user, body, c }) {
        try {
          return await answer(deps, c, user, body);
        } catch (error) {
          if (error instanceof Blocked) adviseOnRetry(deps, c, error);
          throw error;
        }
      },
    }),

    route({
      method: 'GET',
      path: `${base}/models`,
      summary: "List the agents, as OpenAI's models",
      access: 'member',
      answer: z.object({ object: z.string(), data: z.array(Model) }),
      errorBody,
      async handle({ user, c }) {
        const only = c.req.param('agent');
        const agents = only
          ? [agentFor(deps, user, only)]
          : deps.agents.list().filter((agent) => maySeeAgent(user, agent));
        return { object: 'list', data: await modelsOf(deps, agents) };
      },
    }),

    route({
      method: 'GET',
      path: `${base}/models/:model`,
      summary: "Read an agent, as one of OpenAI's models",
      access: 'member',
      answer: Model.optional(),
      errorBody,
      handle: async ({ user, params }) => (await modelsOf(deps, [agentFor(deps, user, params.model)]))[0],
    }),
  ]);
}

async function answer(deps: Core, c: HttpContext, user: User, request: CompletionRequest): Promise<Response> {
  const name = c.req.param('agent') ?? request.model;
  if (!name) {
    throw new BadParameter('model', 'invalid_value', "is missing. Give an agent's slug, from /v1/models.");
  }

  const agent = agentFor(deps, user, name);
  const chatId = c.req.header(CHAT_HEADER) || undefined;
  const turn = await ask(deps, { user, agent, chatId, ...readQuestion(request) });

  c.header(CHAT_HEADER, turn.chatId);
  // The queue does the retrying. OpenAI's clients would otherwise start the whole turn twice more.
  c.header('x-should-retry', 'false');

  const unwanted = AbortSignal.any([hangUpOf(c), revocationOf(deps, c, user)]);
  const completion = { c, turn, model: agent.slug, unwanted };
  const includesUsage = !!request.stream_options?.include_usage;
  return request.stream ? streamCompletion(deps, completion, { includesUsage }) : complete(deps, completion);
}

/** OpenAI's clients sleep through any `Retry-After` unless they are told not to retry, and a hold may last days. */
function adviseOnRetry({ db }: Core, c: HttpContext, { until }: Blocked): void {
  c.header('x-should-retry', 'false');
  if (until) {
    c.header('retry-after', String(Math.max(1, Math.ceil((Date.parse(until) - db.now()) / SECOND_MS))));
  }
}

async function modelsOf({ db }: Core, agents: Agent[]): Promise<z.infer<typeof Model>[]> {
  const created = await creationTimes(db);

  return agents.map(({ id, slug, name }) => ({
    id: slug,
    object: 'model',
    created: Math.floor((created.get(id) ?? 0) / SECOND_MS),
    owned_by: 'retinue',
    name,
  }));
}
