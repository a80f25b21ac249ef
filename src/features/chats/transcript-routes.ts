import * as z from 'zod';
import type { Core } from '../../core/core.ts';
import { chatFor, turnFor } from '../../core/people/access.ts';
import { SILENCE_MS } from '../../core/runner/deadlines.ts';
import { stretchOf } from '../../core/turns/transcript.ts';
import { Paging } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { ListedMessage, listed } from './listed.ts';

const Position = z.coerce.number().int().min(0).optional();

const StretchQuery = z
  .object({
    limit: Paging.shape.limit.describe('In messages. The turn in which it is reached is given whole'),
    before: Position.describe('The `older` of another page'),
    after: Position.describe('The `newer` of another page'),
    around: z.string().optional().describe('The id of a message or turn. If the chat has none such, its end'),
  })
  .refine(
    ({ before, after, around }) => [before, after, around].filter((given) => given !== undefined).length <= 1,
    'Give only one of before, after and around',
  );

const TranscriptPage = z.object({
  items: z.array(ListedMessage),
  older: z.int().nullable().describe('The first position here, if there are turns before it'),
  newer: z.int().nullable().describe('The last position here, if there are turns after it'),
  lastEventId: z.int().describe('Follow the events from here to miss nothing'),
});
export type TranscriptPage = z.infer<typeof TranscriptPage>;

const Silence = z.object({
  silentMs: z
    .int()
    .describe('Since its attempt began, said something or ended a tool call. 0 unless it is running'),
  limitMs: z.int().describe('The silence at which an attempt is stopped, unless a tool is running'),
});
export type Silence = z.infer<typeof Silence>;

/** What a screen needs in order to show a chat. */
export function transcriptRoutes(deps: Core): Route[] {
  const { db } = deps;

  return [
    route({
      method: 'GET',
      path: '/api/v1/chats/:id/transcript',
      summary: 'Read whole turns in their order: the last of a chat, or those at any place in it',
      access: 'member',
      query: StretchQuery,
      answer: TranscriptPage,
      async handle({ user, params, query }) {
        const { id, lastEventId } = await chatFor(deps, user, params.id);
        const { messages, older, newer } = await stretchOf(db, id, query);
        return { items: await listed(deps, messages), older, newer, lastEventId };
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/turns/:id/silence',
      summary: 'Say how long a running turn has been silent',
      access: 'member',
      answer: Silence,
      async handle({ user, params }) {
        const { state, claimedAt, heardAt } = await turnFor(deps, user, params.id);
        const silentMs = state === 'running' ? db.now() - Math.max(claimedAt ?? 0, heardAt ?? 0) : 0;
        return { silentMs: Math.max(silentMs, 0), limitMs: SILENCE_MS };
      },
    }),
  ];
}
