import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { MAX_MESSAGE_FILES, requireFiles } from '../../core/chats/files.ts';
import type { Core } from '../../core/core.ts';
import { chatFor } from '../../core/people/access.ts';
import { enqueue } from '../../core/turns/enqueue.ts';
import { onBehalfOf } from '../../core/turns/on-behalf.ts';
import { pageOfMessages } from '../../core/turns/transcript.ts';
import { PageOf, Paging } from '../../db/paging.ts';
import { validate } from '../../http/body.ts';
import { type Route, route } from '../../http/route.ts';
import { ListedMessage, listed } from './listed.ts';

const MessageQuery = Paging.extend({
  order: z.enum(['oldest', 'newest']).default('oldest').describe('Which come first'),
});
const IdempotencyKey = z.string().min(1).max(255).optional();

export function messageRoutes(deps: Core): Route[] {
  return [
    route({
      method: 'POST',
      path: '/api/v1/chats/:id/messages',
      summary: 'Send a message. Once this answers, the message is on disk',
      access: 'member',
      headers: { 'Idempotency-Key': 'Sending the same key to the same chat again returns the first answer' },
      body: z.object({
        text: z.string().default('').describe('It may be empty if there are files'),
        files: z
          .array(z.string())
          .max(MAX_MESSAGE_FILES)
          .default([])
          .describe('The ids of files that were attached to this chat'),
        steer: z
          .boolean()
          .default(false)
          .describe('Gives it to the running turn at its next step, if that can be done'),
      }),
      answer: z.object({ messageId: z.string(), turnId: z.string() }),
      status: 202,
      async handle({ user, params, body: { text, files, steer }, c }) {
        const idempotencyKey = validate(
          IdempotencyKey,
          c.env.incoming.headers['idempotency-key'],
          'Idempotency-Key',
        );
        const chat = await chatFor(deps, user, params.id);
        if (chat.kind === 'team') {
          throw new Fault(
            'conflict',
            'read_only_chat',
            'A consultation is read-only. Start a chat with that agent instead.',
          );
        }

        const submission = {
          chat,
          text,
          source: 'person',
          user,
          files: await requireFiles(deps.db, chat.id, files),
          idempotencyKey,
          steer,
        } as const;
        const turn = await deps.db.write((tx) => onBehalfOf(tx, user, () => enqueue(tx, submission)));
        // Someone who has just installed a harness should not have to wait for the next look.
        if (deps.gate.blockerOf(chat.agentId)?.kind === 'hold') deps.worker.checkHarnesses();
        return { messageId: turn.messageId, turnId: turn.id };
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/chats/:id/messages',
      summary: "List a chat's messages",
      access: 'member',
      query: MessageQuery,
      answer: PageOf(ListedMessage).extend({
        lastEventId: z.int().describe('Follow the events from here to miss nothing'),
      }),
      async handle({ user, params, query }) {
        const chat = await chatFor(deps, user, params.id);
        const { items, next } = await pageOfMessages(deps.db, chat.id, query, query.order === 'newest');
        return { items: await listed(deps, items), next, lastEventId: chat.lastEventId };
      },
    }),
  ];
}
