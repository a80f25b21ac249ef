import * as z from 'zod';
import { SECOND_MS } from '../../base/clock.ts';
import type { Agent } from '../../core/agents/agents.ts';
import { creationTimes } from '../../core/agents/versions.ts';
import type { Core } from '../../core/core.ts';
import { agentFor, maySeeAgent } from '../../core/people/access.ts';
import type { User } from '../../core/people/users.ts';
import { Blocked } from '../../core/turns/ask.ts';
import { revocationOf } from '../../http/guard.ts';
import { hangUpOf } from '../../http/hang-up.ts';
import { type HttpContext, type Route, route } from '../../http/route.ts';
import { chatCompletions } from './chat-completions.ts';
import { sendStream, sendWhole } from './delivery.ts';
import { BadParameter, errorBody } from './errors.ts';
import { accept, CHAT_HEADER } from './pending.ts';
import type { CommonFields, Protocol } from './protocol.ts';
import { responses } from './responses.ts';

/** Ours, and Promptbook's two. */
const BASES = ['/v1', '/api/openai/v1', '/agents/:agent/api/openai/v1'];

const OPEN_TO_CLIENTS = { access: 'member', isForAnyHost: true, errorBody } as const;

/** Room for the largest file in base64, or for the photos of a conversation that is sent again. */
const MAX_BODY_BYTES = 48 * 2 ** 20;

const Model = z.object({
  id: z.string(),
  object: z.string(),
  created: z.int(),
  owned_by: z.string(),
  name: z.string(),
});

export function openaiRoutes(deps: Core): Route[] {
  return BASES.flatMap((base) => [
    askRoute(deps, base, chatCompletions),
    askRoute(deps, base, responses),

    route({
      method: 'GET',
      path: `${base}/models`,
      summary: "List the agents, as OpenAI's models",
      ...OPEN_TO_CLIENTS,
      answer: z.object({ object: z.string(), data: z.array(Model) }),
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
      ...OPEN_TO_CLIENTS,
      answer: Model.optional(),
      handle: async ({ user, params }) => (await modelsOf(deps, [agentFor(deps, user, params.model)]))[0],
    }),
  ]);
}

function askRoute<Body extends CommonFields>(deps: Core, base: string, protocol: Protocol<Body>): Route {
  return route({
    method: 'POST',
    path: `${base}/${protocol.path}`,
    summary: `Ask an agent, in OpenAI's ${protocol.title} protocol`,
    ...OPEN_TO_CLIENTS,
    headers: { [CHAT_HEADER]: 'Continue the chat that an earlier answer named in this header' },
    body: protocol.body,
    maxBodyBytes: MAX_BODY_BYTES,
    async handle({ user, body, c }) {
      try {
        return await answer(deps, c, user, protocol, body);
      } catch (error) {
        if (error instanceof Blocked) adviseOnRetry(deps, c, error);
        throw error;
      }
    },
  });
}

async function answer<Body extends CommonFields>(
  deps: Core,
  c: HttpContext,
  user: User,
  protocol: Protocol<Body>,
  body: Body,
): Promise<Response> {
  const name = c.req.param('agent') ?? body.model;
  if (!name) {
    throw new BadParameter('model', 'invalid_value', "is missing. Give an agent's slug, from /v1/models.");
  }

  const agent = agentFor(deps, user, name);
  const chatId = c.req.header(CHAT_HEADER) || undefined;
  const pending = await accept(deps, { user, agent, chatId, ...(await protocol.read(body, deps.db, user)) });

  for (const [header, value] of Object.entries(pending.headers)) c.header(header, value);
  // The queue does the retrying. OpenAI's clients would otherwise start the whole turn twice more.
  c.header('x-should-retry', 'false');

  const unwanted = AbortSignal.any([hangUpOf(c), revocationOf(deps, c, user)]);
  const delivery = { c, pending, wording: protocol.wording(body, pending.head), unwanted };
  return body.stream ? sendStream(deps, delivery) : sendWhole(deps, delivery);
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
