import * as z from 'zod';
import type { StoredEvent } from '../../core/chats/events.ts';
import { ChatFeed } from '../../core/chats/feed.ts';
import type { Core } from '../../core/core.ts';
import { chatFor, maySeeChat } from '../../core/people/access.ts';
import { validate } from '../../http/body.ts';
import { EventStream } from '../../http/event-stream.ts';
import { closeWhenRevoked } from '../../http/guard.ts';
import { type Route, route } from '../../http/route.ts';

const EventId = z.coerce.number().int().min(0).optional();

/** An event's JSON as clients get it: a queued turn also says what holds it back at this moment. */
export function dataOf({ gate }: Core, { type, data }: StoredEvent): string {
  return type === 'turn' ? JSON.stringify(gate.explain(JSON.parse(data))) : data;
}

export function eventRoutes(deps: Core): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/chats/:id/events',
      summary:
        'Follow a chat as server-sent events: message, turn, tool, approval, delta, thinking and reset',
      access: 'member',
      headers: { 'Last-Event-ID': 'Resume after this event' },
      query: z.object({ after: EventId.describe('As Last-Event-ID, for a first request from a browser') }),
      async handle({ user, params, query, c }) {
        const chat = await chatFor(deps, user, params.id);
        const lastSeen = validate(EventId, c.req.header('last-event-id') || query.after, 'Last-Event-ID');
        const stream = new EventStream(c);
        // An agent can turn private under an open stream.
        const send: EventStream['send'] = (event) => maySeeChat(deps, user, chat) && stream.send(event);

        const feed = new ChatFeed(deps, chat.id, lastSeen ?? chat.lastEventId, {
          event: (event) => send({ id: event.id, event: event.type, data: dataOf(deps, event) }),
          delta: ({ type, ...delta }) => send({ event: type, data: JSON.stringify(delta) }),
          reset: (id) => stream.send({ id, event: 'reset', data: '{}' }),
          drained: () => stream.drained(),
        });
        closeWhenRevoked(deps, c, user, stream);
        void stream.closed.then(() => feed.stop());
        return stream.response;
      },
    }),
  ];
}
