import {
  type CallToolResult,
  createMcpHandler,
  isInitializeRequest,
  McpServer,
  type ServerContext,
} from '@modelcontextprotocol/server';
import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import { packageVersion } from '../../base/package.ts';
import { paragraphs } from '../../base/text.ts';
import type { Core } from '../../core/core.ts';
import { agentFor, maySeeAgent } from '../../core/people/access.ts';
import type { User } from '../../core/people/users.ts';
import { ask } from '../../core/turns/ask.ts';
import { awaitReply } from '../../core/turns/reply.ts';
import { readJson } from '../../http/body.ts';
import { revocationOf } from '../../http/guard.ts';
import { hangUpOf } from '../../http/hang-up.ts';
import type { HttpContext } from '../../http/route.ts';
import { livePlans, viewOfPlan } from '../plans/index.ts';
import { followCancellation } from './cancellation.ts';
import { reportProgress } from './progress.ts';

/** Nothing is kept for a session. Its id only tells apart two clients that number their requests alike. */
const SESSION_HEADER = 'mcp-session-id';

const AgentName = z.string().describe("The agent's slug, from list_agents");
const READ_ONLY = { readOnlyHint: true };

const AskInput = z.object({
  agent: AgentName,
  message: z.string().describe('All that the agent needs to know. It does not see your conversation'),
  chatId: z.string().optional().describe('Continues the chat that an earlier call returned'),
});

/** Answers one MCP request, of any revision of the protocol. */
export async function serveAgents(deps: Core, c: HttpContext, user: User): Promise<Response> {
  const parsedBody = await readJson(c.env.incoming);
  const signal = hangUpOf(c);
  const request = new Request(c.req.url, { method: 'POST', headers: c.req.header(), signal });
  const session = c.req.header(SESSION_HEADER);
  const cancelled = followCancellation(deps.db, `${user.id} ${session ?? newId()}`, parsedBody, signal);
  const unwanted = AbortSignal.any([cancelled, revocationOf(deps, c, user)]);

  const handler = createMcpHandler(() => serverFor(deps, user, unwanted), { responseMode: 'sse' });
  const response = await handler.fetch(request, { parsedBody });
  if (isInitializeRequest(parsedBody)) response.headers.set(SESSION_HEADER, newId());
  return response;
}

function serverFor(deps: Core, user: User, unwanted: AbortSignal): McpServer {
  const server = new McpServer({ name: 'retinue', version: packageVersion() });

  server.registerTool(
    'list_agents',
    { description: 'List the agents that you can ask, and what each is for.', annotations: READ_ONLY },
    () =>
      explained(deps, async () => {
        const agents = deps.agents.list().filter((agent) => maySeeAgent(user, agent));
        return json({
          agents: agents.map(({ slug, name, definition }) => ({
            slug,
            name,
            description: definition.profile.description,
          })),
        });
      }),
  );

  server.registerTool(
    'ask_agent',
    {
      description:
        'Send a message to an agent and wait for its reply, which may take minutes. It works in its own folder, with its own memory and tools.',
      inputSchema: AskInput,
    },
    (input, context) => explained(deps, () => askAgent(deps, { ...input, user, unwanted }, context)),
  );

  if (user.role === 'admin') {
    server.registerTool(
      'list_plans',
      {
        description: "List an agent's plans: what it will wake up to do, and when.",
        inputSchema: z.object({ agent: AgentName }),
        annotations: READ_ONLY,
      },
      ({ agent }) =>
        explained(deps, async () => {
          const plans = await livePlans(deps.db, agentFor(deps, user, agent).id);
          return json({ plans: plans.map(viewOfPlan) });
        }),
    );
  }
  return server;
}

async function askAgent(
  deps: Core,
  {
    user,
    unwanted,
    message,
    chatId,
    agent: name,
  }: z.infer<typeof AskInput> & { user: User; unwanted: AbortSignal },
  context: ServerContext,
): Promise<CallToolResult> {
  const agent = agentFor(deps, user, name);
  const turn = await ask(deps, { user, agent, text: message, chatId: chatId || undefined });

  const { stop, ...listeners } = reportProgress(deps, context, agent.name);
  const reply = await awaitReply(deps, turn, { signal: unwanted, ...listeners }).finally(stop);
  const text = paragraphs(reply.text, reply.turn.caveat && `[${reply.turn.caveat}]`);
  return {
    content: [
      { type: 'text', text },
      { type: 'text', text: `To continue this chat, pass "chatId": "${turn.chatId}".` },
    ],
    structuredContent: { reply: text, chatId: turn.chatId },
  };
}

function json(value: Record<string, unknown>): CallToolResult {
  return { content: [{ type: 'text', text: JSON.stringify(value) }], structuredContent: value };
}

/** A refusal is the tool's result, so that the calling model can read it and act on it. */
async function explained({ log }: Core, work: () => Promise<CallToolResult>): Promise<CallToolResult> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Fault)) log.error('An MCP call failed', error);
    const text =
      error instanceof Fault ? error.message : "The server failed. The cause is in the server's log.";
    return { content: [{ type: 'text', text }], isError: true };
  }
}
