import { sql } from 'kysely';
import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { MessageView, viewOfMessage } from '../../core/chats/messages.ts';
import { toolCallsOf } from '../../core/chats/tool-calls.ts';
import { enqueue } from '../../core/turns/enqueue.ts';
import { onBehalfOf } from '../../core/turns/on-behalf.ts';
import { chatFor } from '../../core/people/access.ts';
import { validate } from '../../http/body.ts';
import type { HttpDeps } from '../../core/core.ts';
import { type Page, PageOf, Paging, pageOf, readCursor } from '../../http/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { detailOf, TurnDetail } from './turn-routes.ts';

/** A page ends early rather than hold more text than this. */
const PAGE_BYTES = 8 * 2 ** 20;

/** A turn's tool calls and partial text are counted with each of its messages, which errs on the safe side. */
const BYTES = sql<number>`octet_length(text)
  + (select coalesce(sum(octet_length(arguments) + octet_length(result)), 0) from "toolCalls" where "turnId" = messages."turnId")
  + coalesce((select octet_length("partialText") from turns where id = messages."turnId"), 0)`;

const ListedMessage = MessageView.extend({
  position: z.int().describe('Sort by this for the order of turns'),
  turn: TurnDetail.nullable().describe('On a user message: the turn that answers it'),
}).meta({ id: 'Message' });
export type ListedMessage = z.infer<typeof ListedMessage>;

const MessageQuery = Paging.extend({
  order: z.enum(['oldest', 'newest']).default('oldest').describe('Which come first'),
});
const IdempotencyKey = z.string().min(1).max(255).optional();

export function messageRoutes(deps: HttpDeps): Route[] {
  return [
    route({
      method: 'POST',
      path: '/api/v1/chats/:id/messages',
      summary: 'Send a message. Once this answers, the message is on disk',
      access: 'member',
      headers: { 'Idempotency-Key': 'Sending the same key to the same chat again returns the first answer' },
      body: z.object({ text: z.string() }),
      answer: z.object({ messageId: z.string(), turnId: z.string() }),
      status: 202,
      async handle({ user, params, body: { text }, c }) {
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
          userId: user.id,
          timeZone: user.timeZone,
          idempotencyKey,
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
        return { ...(await listMessages(deps, chat.id, query)), lastEventId: chat.lastEventId };
      },
    }),
  ];
}

async function listMessages(
  deps: HttpDeps,
  chatId: string,
  query: z.infer<typeof MessageQuery>,
): Promise<Page<ListedMessage>> {
  const { db } = deps;
  const [from] = readCursor(query) ?? [];
  const isNewestFirst = query.order === 'newest';

  const inOrder = db.sql
    .selectFrom('messages')
    .where('chatId', '=', chatId)
    .$if(from !== undefined, (rows) => rows.where('seq', isNewestFirst ? '<' : '>', from ?? 0))
    .orderBy('seq', isNewestFirst ? 'desc' : 'asc');

  const sizes = await inOrder.select(BYTES.as('bytes')).limit(query.limit).execute();
  let bytes = 0;
  const overflow = sizes.findIndex((size) => {
    bytes += size.bytes;
    return bytes > PAGE_BYTES;
  });
  const limit = overflow === -1 ? query.limit : Math.max(overflow, 1);
  const { items, next } = pageOf(
    await inOrder
      .selectAll()
      .limit(limit + 1)
      .execute(),
    limit,
    ({ seq }) => [seq, ''],
  );

  const turnIds = [...new Set(items.flatMap(({ turnId }) => turnId ?? []))];
  const calls = await toolCallsOf(db, turnIds);
  const rows =
    turnIds.length > 0
      ? await db.sql.selectFrom('turns').selectAll().where('id', 'in', turnIds).execute()
      : [];
  const turns = new Map(rows.map((turn) => [turn.messageId, turn]));

  const views = items.map((message) => {
    const turn = turns.get(message.id);
    const toolCalls = calls.get(message.turnId ?? '') ?? [];
    return {
      ...viewOfMessage(message, message.role === 'agent' ? toolCalls : []),
      position: message.position,
      turn: turn ? detailOf(deps, turn, toolCalls) : null,
    };
  });
  return { items: views, next };
}
