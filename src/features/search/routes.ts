import * as z from 'zod';
import { ChatView, viewOfChat } from '../../core/chats/chats.ts';
import type { Core } from '../../core/core.ts';
import { maySeeChat } from '../../core/people/access.ts';
import { PageOf, Paging, pageOf, readCursor } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import type { ChatIndexer } from './indexer.ts';
import { search } from './search.ts';

/** How many events past a hit its page of messages begins. */
const CONTEXT_EVENTS = 24;

const HitView = z.object({
  chat: ChatView,
  messageId: z.string().nullable().describe('With none, the title matches'),
  cursor: z
    .string()
    .nullable()
    .describe("For the chat's messages with order=newest: a page that holds the hit"),
  excerpt: z.object({ before: z.string(), match: z.string(), after: z.string() }),
});

const Hits = PageOf(HitView).extend({
  isComplete: z.boolean().describe('If not, messages are still being indexed: ask again for more'),
});
export type Hits = z.infer<typeof Hits>;

export function searchRoutes(deps: Core, indexer: ChatIndexer): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/search',
      summary: 'Find messages and chat titles that hold every word, whatever their case and diacritics',
      access: 'member',
      query: Paging.extend({
        q: z.string().max(500),
        limit: z.coerce.number().int().min(1).max(100).default(20),
      }),
      answer: Hits,
      async handle({ user, query }) {
        const isComplete = await indexer.catchUp();
        const hits = await search(deps.db, {
          text: query.q,
          ownerId: user.role === 'admin' ? undefined : user.id,
          before: readCursor(query)?.[0],
          limit: query.limit + 1,
        });

        const { items, next } = pageOf(hits, query.limit, ({ entryId }) => [entryId, '']);
        const views = items
          .filter(({ chat }) => maySeeChat(deps, user, chat))
          // A title is often the first message over again.
          .filter(
            (hit) =>
              hit.messageId || !items.some(({ chat, messageId }) => messageId && chat.id === hit.chat.id),
          )
          .map(({ chat, messageId, seq, excerpt }) => {
            const isOld = messageId !== null && seq + CONTEXT_EVENTS <= chat.lastEventId;
            return {
              chat: viewOfChat(chat),
              messageId,
              cursor: isOld ? cursorAt(seq + CONTEXT_EVENTS) : null,
              excerpt,
            };
          });
        return { items: views, next, isComplete };
      },
    }),
  ];
}

function cursorAt(seq: number): string {
  return Buffer.from(JSON.stringify([seq, ''])).toString('base64url');
}
