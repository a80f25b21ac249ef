import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { ChatView, createChat, viewOfChat } from '../../core/chats/chats.ts';
import { listChats } from '../../core/chats/listing.ts';
import type { Core } from '../../core/core.ts';
import { agentFor, chatFor, maySeeChat } from '../../core/people/access.ts';
import { PageOf, Paging } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';

export const ChatTitle = z.string().trim().min(1).max(200);

export function chatRoutes(deps: Core): Route[] {
  const { db } = deps;

  return [
    route({
      method: 'POST',
      path: '/api/v1/agents/:agent/chats',
      summary: 'Start a chat',
      access: 'member',
      body: z.object({ title: ChatTitle.optional() }),
      answer: ChatView,
      status: 201,
      async handle({ user, params, body }) {
        const agent = agentFor(deps, user, params.agent);
        if (agent.isArchived) {
          throw new Fault(
            'conflict',
            'agent_archived',
            `${agent.name} is archived, because its book is gone. Put the book back.`,
          );
        }

        const chat = {
          agentId: agent.id,
          kind: 'user',
          ownerId: user.id,
          title: body.title ?? null,
        } as const;
        return viewOfChat(await db.write((tx) => createChat(tx, chat)));
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/chats',
      summary: "List an agent's chats, the most recently active first",
      access: 'member',
      query: Paging.extend({ kind: z.enum(['user', 'goal', 'team']).optional() }),
      answer: PageOf(ChatView),
      async handle({ user, params, query }) {
        const agent = agentFor(deps, user, params.agent);

        const ownerId = user.role === 'admin' ? undefined : user.id;
        const { items, next } = await listChats(db, { agentId: agent.id, kind: query.kind, ownerId }, query);
        return { items: items.filter((chat) => maySeeChat(deps, user, chat)).map(viewOfChat), next };
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/chats/:id',
      summary: 'Read a chat',
      access: 'member',
      answer: ChatView,
      handle: async ({ user, params }) => viewOfChat(await chatFor(deps, user, params.id)),
    }),
  ];
}
