import { sql } from 'kysely';
import type { Chat } from '../../core/chats/chats.ts';
import type { Reader } from '../../db/tables.ts';
import { wordsOf } from '../../db/terms.ts';
import { queryFor } from '../../db/text-index.ts';
import { CHAT_INDEX, INDEXED_CHARS } from './entries.ts';
import { type Excerpt, excerptOf } from './excerpt.ts';

const MAX_WORDS = 16;

interface Search {
  text: string;
  /** Only this user's chats. */
  ownerId: string | undefined;
  /** The entry at which the page before ended. */
  before: number | undefined;
  limit: number;
}

interface Hit {
  entryId: number;
  chat: Chat;
  seq: number;
  /** `null` if it is the title that matches. */
  messageId: string | null;
  excerpt: Excerpt;
}

/** Finds what holds every word, the last of which may be unfinished. The most recently indexed come first. */
export async function search(db: Reader, { text, ownerId, before, limit }: Search): Promise<Hit[]> {
  const words = wordsOf(text).slice(0, MAX_WORDS);
  if (words.length === 0) return [];

  const query = queryFor(
    db.dialect,
    words.map((word) => [word]),
    { isLastUnfinished: true },
  );
  const matching = sql`(select id as "entryId" from (${CHAT_INDEX.matching(db.dialect, query)}) as found)`;

  const rows = await db.sql
    .selectFrom(matching.$castTo<{ entryId: number }>().as('matching'))
    .innerJoin('searchEntries as entry', 'entry.id', 'entryId')
    .innerJoin('chats', 'chats.id', 'entry.chatId')
    .leftJoin('messages', (on) =>
      on.onRef('messages.chatId', '=', 'chats.id').onRef('messages.seq', '=', 'entry.seq'),
    )
    .selectAll('chats')
    .select(['entryId', 'entry.seq', 'messages.id as messageId', 'messages.role'])
    .select(sql<string>`substr(coalesce(text, title), 1, ${sql.lit(INDEXED_CHARS)})`.as('found'))
    .where((eb) => eb.and({ ownerId }))
    .where('entryId', '<', before ?? Number.MAX_SAFE_INTEGER)
    .orderBy('entryId', 'desc')
    .limit(limit)
    .execute();

  const hits = rows.map(async ({ entryId, seq, messageId, role, found, ...chat }) => ({
    entryId,
    chat,
    seq,
    messageId,
    excerpt: await excerptOf(found, words, role === 'agent'),
  }));
  return Promise.all(hits);
}
