import { Readable } from 'node:stream';
import * as z from 'zod';
import { messageOf } from '../../base/errors.ts';
import { removeAttachments } from '../../core/chats/attachments.ts';
import { type Chat, ChatView, viewOfChat } from '../../core/chats/chats.ts';
import { chatAsJson, chatAsMarkdown } from './export.ts';
import type { Tx } from '../../db/database.ts';
import { deleteChat } from '../../core/turns/delete-chat.ts';
import { isReaderOf, markRead } from '../../core/turns/inbox.ts';
import { reindexTitle } from '../search/indexer.ts';
import { chatFor } from '../../core/people/access.ts';
import { chatChanged } from './changes.ts';
import type { HttpDeps } from '../../core/core.ts';
import { type Route, route } from '../../http/route.ts';
import { ChatTitle } from './routes.ts';

const FORMATS = {
  markdown: { write: chatAsMarkdown, type: 'text/markdown; charset=utf-8', extension: 'md' },
  json: { write: chatAsJson, type: 'application/json', extension: 'json' },
};

function announce(tx: Tx, { agentId, originAgentId, ownerId }: Chat): void {
  tx.publish(chatChanged, { agentId, originAgentId, ownerId });
}

export function chatUpkeepRoutes(deps: HttpDeps): Route[] {
  const { db, agents } = deps;

  return [
    route({
      method: 'PATCH',
      path: '/api/v1/chats/:id',
      summary: 'Rename a chat',
      access: 'member',
      body: z.object({ title: ChatTitle }),
      answer: ChatView,
      async handle({ user, params, body }) {
        const chat = await chatFor(deps, user, params.id);
        const title = body.title.replace(/\s+/g, ' ');

        await db.write(async (tx) => {
          await reindexTitle(tx, chat.id, title);
          await tx.sql.updateTable('chats').set({ title }).where('id', '=', chat.id).execute();
          announce(tx, chat);
        });
        return viewOfChat({ ...chat, title });
      },
    }),

    route({
      method: 'DELETE',
      path: '/api/v1/chats/:id',
      summary: 'Delete a chat with its consultations and attachments, and cancel its turns',
      access: 'member',
      async handle({ user, params }) {
        const chat = await chatFor(deps, user, params.id);
        await db.write(async (tx) => {
          await deleteChat(tx, chat);
          announce(tx, chat);
        });

        await removeAttachments(agents.require(chat.agentId).workspace, chat.id).catch((error) =>
          deps.log.warn(`The attachments of the deleted chat ${chat.id} were left. ${messageOf(error)}`),
        );
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/chats/:id/read',
      summary: "Take a chat's ended turns out of the inbox. Changes nothing in another user's chat",
      access: 'member',
      body: z.object({
        eventId: z.int().min(0).optional().describe('The last one seen. By default, the latest'),
      }),
      async handle({ user, params, body }) {
        const chat = await chatFor(deps, user, params.id);
        const eventId = Math.min(body.eventId ?? chat.lastEventId, chat.lastEventId);
        if (!isReaderOf(user, chat) || eventId <= chat.readEventId) return;

        await db.write(async (tx) => {
          if (await markRead(tx, chat.id, eventId)) announce(tx, chat);
        });
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/chats/:id/export',
      summary: 'Download a whole chat, in turn order',
      access: 'member',
      query: z.object({ format: z.enum(['markdown', 'json']).default('markdown') }),
      async handle({ user, params, query }) {
        const chat = await chatFor(deps, user, params.id);
        const { name, slug } = agents.require(chat.agentId);
        const { write, type, extension } = FORMATS[query.format];

        const fileName = `${slug}-${viewOfChat(chat).createdAt.slice(0, 10)}.${extension}`;
        const body = Readable.toWeb(Readable.from(write(db, chat, name), { objectMode: false }));
        return new Response(body as ReadableStream, {
          headers: {
            'content-type': type,
            'content-disposition': `attachment; filename*=UTF-8''${encodeURIComponent(fileName)}`,
            'cache-control': 'no-store',
            'x-content-type-options': 'nosniff',
          },
        });
      },
    }),
  ];
}
