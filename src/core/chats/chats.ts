import { type Expression, sql } from 'kysely';
import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { newId } from '../../base/id.ts';
import { clip } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import { hook, topic } from '../../db/signals.ts';
import type { Reader, Sql } from '../../db/tables.ts';

export interface Chat {
  id: string;
  agentId: string;
  kind: 'user' | 'goal' | 'team';
  /** With none, the chat is for admins. A team chat has the owner of the chat that it came from. */
  ownerId: string | null;
  title: string | null;
  /** Added to the agent's own for this chat alone, as an API client's system messages are. */
  instructions: string | null;
  /** For a team chat, where the question was asked. */
  originChatId: string | null;
  originTurnId: string | null;
  /** For a consultation, the agent with whom its whole chain began. */
  originAgentId: string | null;
  lastEventId: number;
  readEventId: number;
  createdAt: number;
  updatedAt: number;
}

declare module '../../db/tables.ts' {
  interface Tables {
    chats: Chat;
  }
}

const TITLE_CHARS = 80;

export const ChatView = z
  .object({
    id: z.string(),
    agentId: z.string(),
    kind: z.string().describe('user, goal or team'),
    ownerId: z.string().nullable(),
    title: z.string().nullable(),
    origin: z.object({ chatId: z.string(), turnId: z.string() }).nullable(),
    createdAt: z.iso.datetime(),
    updatedAt: z.iso.datetime(),
  })
  .meta({ id: 'Chat' });
export type ChatView = z.infer<typeof ChatView>;

export function viewOfChat(chat: Chat): ChatView {
  const { id, agentId, kind, ownerId, title, originChatId: chatId, originTurnId: turnId } = chat;
  const origin = chatId && turnId ? { chatId, turnId } : null;
  return {
    id,
    agentId,
    kind,
    ownerId,
    title,
    origin,
    createdAt: isoTime(chat.createdAt),
    updatedAt: isoTime(chat.updatedAt),
  };
}

type NewChat = Pick<Chat, 'agentId' | 'kind' | 'ownerId'> &
  Partial<Pick<Chat, 'id' | 'title' | 'instructions' | 'originChatId' | 'originTurnId' | 'originAgentId'>>;

export async function createChat(tx: Tx, fields: NewChat): Promise<Chat> {
  const chat: Chat = {
    id: newId(),
    title: null,
    instructions: null,
    originAgentId: null,
    originChatId: null,
    originTurnId: null,
    lastEventId: 0,
    readEventId: 0,
    createdAt: tx.now,
    updatedAt: tx.now,
    ...fields,
  };
  await tx.sql.insertInto('chats').values(chat).execute();
  return chat;
}

const selectChat = prepared((builder, { id }: { id: string }) =>
  builder.selectFrom('chats').selectAll().where('id', '=', id),
);

export async function findChat(reader: Reader, id: string): Promise<Chat | undefined> {
  return (await selectChat(reader, { id }))[0];
}

/** A chat was renamed, read or deleted, or was sent a report. */
export const chatChanged = topic<Pick<Chat, 'agentId' | 'originAgentId' | 'ownerId'>>('chat');

export const chatRenamed = hook<{ id: string; title: string }>('chat-renamed');

export function announceChat(tx: Tx, { agentId, originAgentId, ownerId }: Chat): void {
  tx.publish(chatChanged, { agentId, originAgentId, ownerId });
}

export async function updateChat(
  tx: Tx,
  id: string,
  changes: Partial<Pick<Chat, 'title' | 'instructions'>>,
): Promise<void> {
  await tx.sql.updateTable('chats').set(changes).where('id', '=', id).execute();
}

/** Gives a chat its first title, and leaves alone one that it has. */
export async function nameChat(tx: Tx, id: string, text: string): Promise<void> {
  const title = clip(
    text
      .trim()
      .slice(0, 10 * TITLE_CHARS)
      .replace(/\n`{3,}\w*$|^`{3,}\w*\n(?=.)/gm, '')
      .replace(/\s+/g, ' '),
    TITLE_CHARS,
  );
  await tx.sql.updateTable('chats').set({ title }).where('id', '=', id).where('title', 'is', null).execute();
}

/** Says whether the mark moved. */
export async function markRead(tx: Tx, id: string, readEventId: number): Promise<boolean> {
  const { numUpdatedRows } = await tx.sql
    .updateTable('chats')
    .set({ readEventId })
    .where('id', '=', id)
    .where('readEventId', '<', readEventId)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

/** Leaves a person's chats to the admins, for whom nothing in them is news. */
export async function disownChats(tx: Tx, ownerId: string): Promise<void> {
  await tx.sql
    .updateTable('chats')
    .set((eb) => ({ ownerId: null, readEventId: eb.ref('lastEventId') }))
    .where('ownerId', '=', ownerId)
    .execute();
}

/** With all that is stored of it. Its turns must have ended. */
export async function dropChat(tx: Tx, id: string): Promise<void> {
  await tx.sql.deleteFrom('chats').where('id', '=', id).execute();
}

/** The agent's one goal chat, made when it is first needed. */
export async function goalChatOf(tx: Tx, agentId: string): Promise<Chat> {
  const find = (): Promise<Chat | undefined> =>
    tx.sql
      .selectFrom('chats')
      .selectAll()
      .where('agentId', '=', agentId)
      .where('kind', '=', sql.lit('goal'))
      .executeTakeFirst();

  const existing = await find();
  if (existing) return existing;

  await tx.lock(`goal chat ${agentId}`);
  return (await find()) ?? createChat(tx, { agentId, kind: 'goal', ownerId: null, title: 'Goal' });
}

/** Whatever changes a chat or its turns takes this lock first. SQLite has one writer, and needs none. */
export async function lockChat(tx: Tx, id: string | ((builder: Sql) => Expression<string>)): Promise<void> {
  if (tx.dialect === 'sqlite') return;

  const chatId = typeof id === 'string' ? id : id(tx.sql);
  await tx.sql.selectFrom('chats').select('id').where('id', '=', chatId).forNoKeyUpdate().execute();
}
