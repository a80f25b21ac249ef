import { type Expression, type SqlBool, sql } from 'kysely';
import type { Chat } from '../../core/chats/chats.ts';
import type { Message } from '../../core/chats/messages.ts';
import { isOwnReport } from '../../core/turns/reports.ts';
import { Ranking } from '../../db/ranking.ts';
import { type Collection, retrieve } from '../../db/retrieval.ts';
import type { Reader } from '../../db/tables.ts';
import { queryFor } from '../../db/text-index.ts';
import { CHAT_INDEX, INDEXED_CHARS, ownerTerm } from './entries.ts';

const CANDIDATES = 30;
const EXCHANGES = 5;
/** No more messages are counted to tell how rare a word is. */
const COUNTED = 2500;

/** Which of an agent's chats a search may look into. */
export interface Reach {
  /** The chat in which the search is made, and the message that is being answered there. */
  chat: Chat;
  messageSeq: number;
  hasThisChat: boolean;
  /** The person whose own chats it takes in. */
  ownerId: string | undefined;
  hasReports: boolean;
}

/** A message and its reply. */
export interface Exchange extends Pick<Chat, 'title' | 'ownerId'> {
  chatId: string;
  messages: Pick<Message, 'role' | 'text' | 'authorName' | 'createdAt'>[];
}

const INDEXED_TEXT = sql<string>`substr(text, 1, ${sql.lit(INDEXED_CHARS)})`.as('text');

/** The exchanges that best match a query. Of those that match alike, the latest comes first. */
export async function recall(db: Reader, reach: Reach, query: string): Promise<Exchange[]> {
  const { ids, words } = await retrieve(messagesIn(db, reach), query, CANDIDATES);
  if (ids.length === 0) return [];

  const found = await db.sql
    .selectFrom('searchEntries as entry')
    .innerJoin('chats', 'chats.id', 'entry.chatId')
    .innerJoin('messages', (on) =>
      on.onRef('messages.chatId', '=', 'entry.chatId').onRef('messages.seq', '=', 'entry.seq'),
    )
    .select(['entry.chatId', 'title', 'ownerId', 'position', INDEXED_TEXT])
    .where('entry.id', 'in', ids)
    .orderBy('messages.createdAt', 'desc')
    .execute();

  const ranked = new Ranking(found, ({ text }) => text).by(words).best();
  const distinct = new Map(ranked.map((hit) => [`${hit.chatId} ${hit.position}`, hit]));

  return Promise.all(
    [...distinct.values()].slice(0, EXCHANGES).map(async ({ chatId, title, ownerId, position }) => {
      const messages = await db.sql
        .selectFrom('messages')
        .select(['role', 'authorName', 'createdAt', INDEXED_TEXT])
        .where((eb) => eb.and({ chatId, position }))
        .where('role', '!=', 'notice')
        .orderBy('seq')
        .execute();
      return { chatId, title, ownerId, messages };
    }),
  );
}

function messagesIn(db: Reader, reach: Reach): Collection {
  const { chat, ownerId, hasReports } = reach;
  const owners = new Set([chat.ownerId, ...(ownerId ? [ownerId] : []), ...(hasReports ? [null] : [])]);
  const scope = [...owners].map((owner) => ownerTerm({ agentId: chat.agentId, ownerId: owner }));

  // The scope only makes it quick. The rows decide what is in reach. Each database is made to start at its index.
  const fence = db.dialect === 'postgres' ? sql`offset 0` : sql``;
  const lists: Collection['lists'] = (conditions, most) =>
    CHAT_INDEX.lists(
      db,
      conditions.map((condition) => queryFor(db.dialect, [...condition, scope])),
      (matching) => sql`select found.id from (${matching} ${fence}) as found
        cross join "searchEntries" as entry cross join chats cross join messages
        where entry.id = found.id and chats.id = entry."chatId"
          and messages."chatId" = entry."chatId" and messages.seq = entry.seq and ${isInReach(reach)}
        order by found.id desc limit ${most}`,
    );

  return {
    lists,
    async census() {
      const [all = []] = await lists([[]], COUNTED);
      return { size: all.length, counts: new Map() };
    },
  };
}

function isInReach({ chat, messageSeq, hasThisChat, ownerId, hasReports }: Reach): Expression<SqlBool> {
  const report = isOwnReport(sql.ref('messages.turnId'));
  const ways = [
    hasThisChat && sql`chats.id = ${chat.id}`,
    ownerId && sql`chats.kind = 'user' and chats."ownerId" = ${ownerId}`,
    hasReports && sql`chats."ownerId" is null and role = 'agent' and ${report}`,
  ].filter(Boolean);

  return sql`chats."agentId" = ${chat.agentId} and role <> 'notice'
    and not (chats.id = ${chat.id} and messages.seq = ${messageSeq})
    and (${sql.join([sql`1 = 0`, ...ways], sql` or `)})`;
}
