import * as z from 'zod';
import { findChat } from '../../core/chats/chats.ts';
import { ChatFeed } from '../../core/chats/feed.ts';
import type { Core } from '../../core/core.ts';
import { maySeeChat } from '../../core/people/access.ts';
import { EventStream } from '../../http/event-stream.ts';
import { closeWhenRevoked } from '../../http/guard.ts';
import { type Route, route } from '../../http/route.ts';
import { watchChanges } from './changes.ts';
import { dataOf } from './event-routes.ts';

const Followed = z
  .string()
  .regex(/^([\w-]+:\d{1,15}(,|$)){0,100}$/, 'List up to 100 chats as ID:EVENT, with commas between')
  .default('')
  .describe('The chats to follow, as ID:EVENT with commas between, each from after that event');

export function liveRoutes(deps: Core): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/events',
      summary:
        'Follow several chats in one stream of server-sent events: "chat" wraps an event of one, and "changed" lists what to read again',
      access: 'member',
      query: z.object({ chats: Followed }),
      async handle({ user, query, c }) {
        const followed = await Promise.all(
          Array.from(query.chats.matchAll(/([\w-]+):(\d+)/g), async ([, chatId = '', after]) => ({
            chatId,
            after: Number(after),
            chat: await findChat(deps.db, chatId),
          })),
        );
        const stream = new EventStream(c);

        for (const { chatId, after, chat } of followed) {
          // Asked again for each event, since an agent can turn private under an open stream.
          const isVisible = (): boolean => !!chat && maySeeChat(deps, user, chat);
          const send = (type: string, id: number | null, data: string): void =>
            stream.send({
              event: 'chat',
              data: `{"chatId":"${chatId}","id":${id},"type":"${type}","data":${data}}`,
            });

          if (!isVisible()) {
            send('reset', 0, '{}');
            continue;
          }

          const feed = new ChatFeed(deps, chatId, after, {
            event: (event) => isVisible() && send(event.type, event.id, dataOf(deps, event)),
            delta: ({ type, ...delta }) => isVisible() && send(type, null, JSON.stringify(delta)),
            reset: (id) => send('reset', id, '{}'),
            drained: () => stream.drained(),
          });
          void stream.closed.then(() => feed.stop());
        }

        const stop = watchChanges(deps, user, (subjects) =>
          stream.send({ event: 'changed', data: JSON.stringify(subjects) }),
        );
        void stream.closed.then(stop);
        closeWhenRevoked(deps, c, user, stream);
        return stream.response;
      },
    }),
  ];
}
