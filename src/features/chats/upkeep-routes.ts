import { Readable } from 'node:stream';
import * as z from 'zod';
import {
  announceChat,
  ChatView,
  chatRenamed,
  markRead,
  updateChat,
  viewOfChat,
} from '../../core/chats/chats.ts';
import { removeFiles } from '../../core/chats/file-store.ts';
import type { Core } from '../../core/core.ts';
import { chatFor } from '../../core/people/access.ts';
import { deleteChat } from '../../core/turns/delete-chat.ts';
import { isReaderOf } from '../../core/turns/inbox.ts';
import { type Route, route } from '../../http/route.ts';
import { chatAsJson, chatAsMarkdown, exportNameOf } from './export.ts';
import { chatAsZip } from './export-zip.ts';
import { ChatTitle } from './routes.ts';

const FORMATS = {
  markdown: { write: chatAsMarkdown, type: 'text/markdown; charset=utf-8', extension: 'md' },
  json: { write: chatAsJson, type: 'application/json', extension: 'json' },
  zip: { write: chatAsZip, type: 'application/zip', extension: 'zip' },
};

export function chatUpkeepRoutes(deps: Core): Route[] {
  const { db } = deps;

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
          await tx.fire(chatRenamed, { id: chat.id, title });
          await updateChat(tx, chat.id, { title });
          announceChat(tx, chat);
        });
        return viewOfChat({ ...chat, title });
      },
    }),

    route({
      method: 'DELETE',
      path: '/api/v1/chats/:id',
      summary: 'Delete a chat with its consultations and files, and cancel its turns',
      access: 'member',
      async handle({ user, params }) {
        const chat = await chatFor(deps, user, params.id);
        const deleted = await db.write((tx) => {
          announceChat(tx, chat);
          return deleteChat(tx, chat);
        });
        for (const each of deleted) await removeFiles(deps, each);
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
          if (await markRead(tx, chat.id, eventId)) announceChat(tx, chat);
        });
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/chats/:id/export',
      summary: 'Download a whole chat, in turn order. A zip has both other formats, and the files',
      access: 'member',
      query: z.object({ format: z.enum(['markdown', 'json', 'zip']).default('markdown') }),
      async handle({ user, params, query }) {
        const chat = await chatFor(deps, user, params.id);
        const { write, type, extension } = FORMATS[query.format];

        const fileName = `${exportNameOf(deps, chat)}.${extension}`;
        const wording = { timeZone: user.timeZone ?? deps.timeZone() };
        const body = Readable.toWeb(Readable.from(write(deps, chat, wording), { objectMode: false }));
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
