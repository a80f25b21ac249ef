import { sql } from 'kysely';
import type { User } from '../people/users.ts';
import { type Chat, lockChat } from '../chats/chats.ts';
import type { Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';
import { headOf } from './transition.ts';

// A turn is unread while its position is past its chat's `readEventId`.

/** Each is the condition of a partial index, word for word. */
const KINDS = {
  failure: sql<boolean>`state = 'failed'`,
  report: sql<boolean>`state = 'answered' and lane = 'unattended' and "isQuiet" = 0`,
};

const MAX_CHATS = 50;
const MAX_COUNT = 100;
const TEXT_CHARS = 600;

/** A chat's unread turns of one kind, and what the latest said. */
export interface Unread {
  kind: keyof typeof KINDS;
  chat: Chat;
  count: number;
  text: string;
  endedAt: number;
}

/** A chat has one mark, which is its owner's. The admins share that of a chat with no owner. */
export function isReaderOf(user: User, { ownerId }: Chat): boolean {
  return ownerId === null ? user.role === 'admin' : ownerId === user.id;
}

/** The mark stops short of a turn that has yet to end, since nobody has read how it does. */
export async function markRead(tx: Tx, chatId: string, eventId: number): Promise<boolean> {
  await lockChat(tx, chatId);
  const head = await headOf(tx, chatId);
  const readEventId = head ? Math.min(eventId, head.position - 1) : eventId;

  const { numUpdatedRows } = await tx.sql
    .updateTable('chats')
    .set({ readEventId })
    .where('id', '=', chatId)
    .where('readEventId', '<', readEventId)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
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
          .select('position')
          .whereRef('chatId', '=', 'chats.id')
          .whereRef('position', '>', 'readEventId')
          .where(KINDS[kind]),
      ),
    )
    .orderBy('updatedAt', 'desc')
    .limit(MAX_CHATS)
    .execute();
}

async function describe(db: Reader, chat: Chat, kind: Unread['kind']): Promise<Unread[]> {
  const turns = await db.sql
    .selectFrom('turns')
    .select(['position', 'errorMessage', 'endedAt'])
    .where('chatId', '=', chat.id)
    .where('position', '>', chat.readEventId)
    .where(KINDS[kind])
    .orderBy('position', 'desc')
    .limit(MAX_COUNT)
    .execute();
  const [latest] = turns;
  if (!latest?.endedAt) return [];

  const reply = await db.sql
    .selectFrom('messages')
    .select(sql<string>`substr(text, 1, ${sql.lit(TEXT_CHARS)})`.as('text'))
    .where((eb) => eb.and({ chatId: chat.id, position: latest.position, role: 'agent' as const }))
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
