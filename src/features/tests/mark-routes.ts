import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import { plainText } from '../../base/plain-text.ts';
import { clip, storable } from '../../base/text.ts';
import { findChat } from '../../core/chats/chats.ts';
import { questionOf, replyTo } from '../../core/chats/messages.ts';
import type { Core } from '../../core/core.ts';
import { chatFor, turnFor } from '../../core/people/access.ts';
import { userById } from '../../core/people/users.ts';
import { findTurn, lockTurn } from '../../core/turns/turn.ts';
import { PageOf, Paging } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { dropMarks, listMarks, type Mark, saveMark } from './marks.ts';

const SHOWN_CHARS = 500;

const OwnMark = z.object({ turnId: z.string(), note: z.string() });

const MarkView = OwnMark.extend({
  id: z.string(),
  chatId: z.string(),
  by: z.string().describe('The name of who marked it'),
  message: z.string().describe('Its beginning'),
  reply: z.string().describe('Its beginning'),
  createdAt: z.iso.datetime(),
});
export type MarkView = z.infer<typeof MarkView>;

function previewOf(markdown: string): Promise<string> {
  return plainText(clip(markdown, SHOWN_CHARS));
}

export function markRoutes(core: Core): Route[] {
  const { db, agents } = core;

  async function viewOf({ id, turnId, chatId, userId, note, createdAt }: Mark): Promise<MarkView[]> {
    const [turn, user] = [await findTurn(db, turnId), await userById(db, userId)];
    if (!turn || !user) return [];

    const [message, reply] = [
      await previewOf(await questionOf(db, turn)),
      await previewOf(await replyTo(db, turn)),
    ];
    return [{ id, turnId, chatId, by: user.name, note, message, reply, createdAt: isoTime(createdAt) }];
  }

  return [
    route({
      method: 'PUT',
      path: '/api/v1/turns/:id/mark',
      summary: "Mark a turn's reply as bad, for the admins to see",
      access: 'member',
      body: z.strictObject({ note: z.string().trim().max(2000).default('') }),
      async handle({ params, body, user }) {
        const { id: turnId, agentId, replyChatId, chatId: ownChatId } = await turnFor(core, user, params.id);
        await db.write(async (tx) => {
          const chatId = (await findChat(tx, replyChatId))?.id ?? ownChatId;
          if ((await lockTurn(tx, turnId))?.state !== 'answered') {
            throw new Fault('conflict', 'no_reply', 'This turn has no reply to mark.');
          }
          await saveMark(tx, {
            id: newId(),
            turnId,
            userId: user.id,
            agentId,
            chatId,
            note: storable(body.note),
            createdAt: tx.now,
          });
        });
      },
    }),

    route({
      method: 'DELETE',
      path: '/api/v1/turns/:id/mark',
      summary: "Take back your mark of a turn's reply",
      access: 'member',
      query: z.object({ everyone: z.stringbool().optional().describe("For an admin: dismiss everyone's") }),
      async handle({ params, query, user }) {
        const { id: turnId } = await turnFor(core, user, params.id);
        const isOfAll = query.everyone && user.role === 'admin';
        await db.write((tx) => dropMarks(tx, { turnId, userId: isOfAll ? undefined : user.id }));
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/chats/:id/marks',
      summary: 'List the replies in a chat that you have marked as bad',
      access: 'member',
      query: Paging,
      answer: PageOf(OwnMark),
      async handle({ params, query, user }) {
        const { id: chatId } = await chatFor(core, user, params.id);
        const { items, next } = await listMarks(db, { chatId, userId: user.id }, query);
        return { items: items.map(({ turnId, note }) => ({ turnId, note })), next };
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/marks',
      summary: "List an agent's replies that people have marked as bad, newest first",
      access: 'admin',
      query: Paging,
      answer: PageOf(MarkView),
      async handle({ params, query }) {
        const { items, next } = await listMarks(db, { agentId: agents.require(params.agent).id }, query);
        return { items: (await Promise.all(items.map(viewOf))).flat(), next };
      },
    }),
  ];
}
