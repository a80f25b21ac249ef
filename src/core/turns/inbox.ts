import { sql } from 'kysely';
import type { Reader } from '../../db/tables.ts';
import type { Chat } from '../chats/chats.ts';
import type { User } from '../people/users.ts';

const STATES = { failure: 'failed', report: 'answered' } as const;

const MAX_CHATS = 50;
const MAX_COUNT = 100;
const TEXT_CHARS = 600;

/** A chat's unread turns of one kind, and what the latest said. */
export interface Unread {
  kind: keyof typeof STATES;
  chat: Chat;
  count: number;
  text: string;
  endedAt: number;
}

/** A chat has one mark, which is its owner's. The admins share that of a chat with no owner. */
export function isReaderOf(user: User, { ownerId }: Chat): boolean {
  return ownerId === null ? user.role === 'admin' : ownerId === user.id;
}

/** Of the most recently active chats, the latest first. */
export async function unreadOf(db: Reader, user: User): Promise<Unread[]> {
  const found: Unread[] = [];

  for (const kind of ['failure', 'report'] as const) {
    for (const chat of await chatsWith(db, user, kind)) found.push(...(await describe(db, chat, kind)));
  }
  return found.sort((a, b) => b.endedAt - a.endedAt);
}

function chatsWith(db: Reader, user: User, kind: Unread['kind']): Promise<Chat[]> {
  const isOwn = sql<boolean>`"ownerId" = ${user.id}`;

  return db.sql
    .selectFrom('chats')
    .selectAll()
    .whereRef('lastEventId', '>', 'readEventId')
    .where('kind', '!=', 'team')
    .where((eb) => (user.role === 'admin' ? eb.or([isOwn, eb('ownerId', 'is', null)]) : isOwn))
    .where(({ exists, selectFrom }) =>
      exists(
        selectFrom('turns')
          .select('turns.id')
          .whereRef('replyChatId', '=', 'chats.id')
          .whereRef('replyEventId', '>', 'readEventId')
          .where('state', '=', STATES[kind]),
      ),
    )
    .orderBy('updatedAt', 'desc')
    .limit(MAX_CHATS)
    .execute();
}

async function describe(db: Reader, chat: Chat, kind: Unread['kind']): Promise<Unread[]> {
  const turns = await db.sql
    .selectFrom('turns')
    .select(['chatId', 'position', 'errorMessage', 'endedAt'])
    .where('replyChatId', '=', chat.id)
    .where('replyEventId', '>', chat.readEventId)
    .where('state', '=', STATES[kind])
    .orderBy('replyEventId', 'desc')
    .limit(MAX_COUNT)
    .execute();
  const [latest] = turns;
  if (!latest?.endedAt) return [];

  const reply = await db.sql
    .selectFrom('messages')
    .select(sql<string>`substr(text, 1, ${sql.lit(TEXT_CHARS)})`.as('text'))
    .where((eb) => eb.and({ chatId: latest.chatId, position: latest.position, role: 'agent' as const }))
    .executeTakeFirst();
  return [
    {
      kind,
      chat,
      count: turns.length,
      text: latest.errorMessage ?? reply?.text ?? '',
      endedAt: latest.endedAt,
    },
  ];
}
