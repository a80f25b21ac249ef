import { hash } from 'node:crypto';
import { type Generated, sql } from 'kysely';
import { Loop } from '../../base/loop.ts';
import { type Chat, findChat } from '../../core/chats/chats.ts';
import type { Tx } from '../../db/database.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import { termsOf, wordsOf } from '../../db/terms.ts';
import { TextIndex } from '../../db/text-index.ts';

declare module '../../db/tables.ts' {
  interface Tables {
    /** One for each indexed message or title. Its words are beside it, in the database's own form. */
    searchEntries: { id: Generated<number>; chatId: string; seq: number };
    /** The event up to which a chat's messages are indexed. */
    searchProgress: { chatId: string; eventId: number };
  }
}

export const CHAT_INDEX = new TextIndex({
  table: 'searchEntries',
  virtualTable: 'searchWords',
  column: 'words',
});

interface Text {
  seq: number;
  text: string;
}

/** Messages count from 1. */
const TITLE_SEQ = 0;
/** Of each message. Its words then always fit in a `tsvector`. */
export const INDEXED_CHARS = 100_000;

const CHATS_PER_ROUND = 1000;
const MESSAGES_PER_READ = 50;
/** Bounds how long a turn's write can wait behind one of the index. An entry costs as much as some text does. */
const CHARS_PER_WRITE = 50_000;
const CHARS_PER_ENTRY = 500;

/** Brings the index up to date. */
export function indexingLoop(deps: StoreDeps): Loop {
  const { db } = deps;

  const loop = new Loop('Indexing messages', deps, async (signal) => {
    const stale = await db.sql
      .selectFrom('chats')
      .leftJoin('searchProgress', 'chatId', 'id')
      .select('id')
      .where((eb) => eb('lastEventId', '>', eb.fn.coalesce('eventId', sql.lit(0))))
      .orderBy('updatedAt')
      .limit(CHATS_PER_ROUND)
      .execute();
    if (stale.length === CHATS_PER_ROUND) loop.wake();

    while (stale.length > 0 && !signal.aborted) stale.splice(0, await db.write((tx) => indexSome(tx, stale)));
    return null;
  });
  return loop;
}

export function reindexTitle(tx: Tx, { id, title }: { id: string; title: string }): Promise<void> {
  return reindex(tx, { chatId: id, seq: TITLE_SEQ, text: title });
}

/** For a text that has changed. One that the index has not reached yet is left to it. */
export async function reindex(tx: Tx, { chatId, seq, text }: Text & { chatId: string }): Promise<void> {
  await tx.lock('search');
  const chat = await findChat(tx, chatId);
  if (!chat || (await progressOf(tx, chatId)) < Math.max(seq, 1)) return;

  await tx.sql.deleteFrom('searchEntries').where('chatId', '=', chatId).where('seq', '=', seq).execute();
  await addEntries(tx, chat, [{ seq, text: text.slice(0, INDEXED_CHARS) }]);
}

export async function unindex(tx: Tx, { chatId, seqs }: { chatId: string; seqs: number[] }): Promise<void> {
  await tx.sql
    .deleteFrom('searchEntries')
    .where('chatId', '=', chatId)
    .where('seq', 'in', [-1, ...seqs])
    .execute();
}

/** A term of every entry of one person's chats with an agent, or of those that are nobody's. No word has its sign. */
export function ownerTerm({ agentId, ownerId }: Pick<Chat, 'agentId' | 'ownerId'>): string {
  return `§${hash('sha1', `${agentId} ${ownerId}`).slice(0, 16)}`;
}

/** Returns how many of the chats it finished. */
async function indexSome(tx: Tx, chats: { id: string }[]): Promise<number> {
  await tx.lock('search');

  let room = CHARS_PER_WRITE;
  for (const [index, { id }] of chats.entries()) {
    const chat = await findChat(tx, id);
    if (!chat) continue;

    let eventId = await progressOf(tx, chat.id);
    if (eventId === 0 && chat.title) await addEntries(tx, chat, [{ seq: TITLE_SEQ, text: chat.title }]);

    while (eventId < chat.lastEventId && room > 0) {
      const messages = await messagesAfter(tx, chat, eventId);
      const taken: Text[] = [];
      for (const message of messages) {
        if (room <= 0) break;
        taken.push(message);
        room -= CHARS_PER_ENTRY + message.text.length;
      }
      await addEntries(tx, chat, taken);

      const isAll = taken.length === messages.length && messages.length < MESSAGES_PER_READ;
      eventId = isAll ? chat.lastEventId : (taken.at(-1)?.seq ?? eventId);
    }

    await tx.sql
      .insertInto('searchProgress')
      .values({ chatId: chat.id, eventId })
      .onConflict((conflict) => conflict.column('chatId').doUpdateSet({ eventId }))
      .execute();
    if (room <= 0) return eventId < chat.lastEventId ? index : index + 1;
  }
  return chats.length;
}

async function progressOf(tx: Tx, chatId: string): Promise<number> {
  const row = await tx.sql
    .selectFrom('searchProgress')
    .select('eventId')
    .where('chatId', '=', chatId)
    .executeTakeFirst();
  return row?.eventId ?? 0;
}

function messagesAfter(tx: Tx, chat: Chat, eventId: number): Promise<Text[]> {
  return tx.sql
    .selectFrom('messages')
    .select(['seq', sql<string>`substr(text, 1, ${sql.lit(INDEXED_CHARS)})`.as('text')])
    .where('chatId', '=', chat.id)
    .where('seq', '>', eventId)
    .where('seq', '<=', chat.lastEventId)
    .orderBy('seq')
    .limit(MESSAGES_PER_READ)
    .execute();
}

/** People search by whole words and their beginnings, and agents by stems. */
function addEntries(tx: Tx, chat: Chat, texts: Text[]): Promise<void> {
  const owner = ownerTerm(chat);

  const entries = texts.map(({ seq, text }) => {
    const words = wordsOf(text);
    return { row: { chatId: chat.id, seq }, terms: [owner, ...new Set(words), ...termsOf(words)] };
  });
  return CHAT_INDEX.insert(tx, entries);
}
