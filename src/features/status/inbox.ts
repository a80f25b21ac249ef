import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { plainText } from '../../base/plain-text.ts';
import { ChatView, viewOfChat } from '../../core/chats/chats.ts';
import type { Core } from '../../core/core.ts';
import { maySeeChat } from '../../core/people/access.ts';
import type { User } from '../../core/people/users.ts';
import { unreadOf } from '../../core/turns/inbox.ts';

export const InboxItem = z.object({
  kind: z.string().describe('failure, or report: the reply of an unattended turn'),
  chat: ChatView,
  count: z.int().describe('Unread turns of this kind in the chat, up to 100'),
  text: z.string().describe("The latest one's error, or the beginning of its reply as plain text"),
  endedAt: z.iso.datetime(),
  eventId: z.int().describe('Mark the chat read up to here to dismiss it'),
});
export type InboxItem = z.infer<typeof InboxItem>;

export async function inboxOf(core: Core, user: User): Promise<InboxItem[]> {
  const visible = (await unreadOf(core.db, user)).filter(({ chat }) => maySeeChat(core, user, chat));

  return Promise.all(
    visible.map(async ({ kind, chat, count, text, endedAt }) => ({
      kind,
      chat: viewOfChat(chat),
      count,
      text: kind === 'report' ? await plainText(text) : text,
      endedAt: isoTime(endedAt),
      eventId: chat.lastEventId,
    })),
  );
}
