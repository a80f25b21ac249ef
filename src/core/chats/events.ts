import { sql } from 'kysely';
import { Fault } from '../../base/errors.ts';
import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import { type Topic, topic } from '../../db/signals.ts';
import type { Tables } from '../../db/tables.ts';

export interface StoredEvent {
  /** Counts from 1 in each chat, with no gaps. */
  id: number;
  type: 'message' | 'turn' | 'tool' | 'approval';
  /** JSON. */
  data: string;
}

declare module '../../db/tables.ts' {
  interface Tables {
    events: StoredEvent & { chatId: string; createdAt: number };
  }
}

/** A piece of a reply, or of the thinking before it. Never stored. */
export interface Delta {
  type: 'delta' | 'thinking';
  turnId: string;
  attempt: number;
  /** Where the piece begins in that attempt's text, in UTF-16 code units. */
  offset: number;
  text: string;
}

const PRUNED_AT_ONCE = 500;

export const eventsOf = (chatId: string): Topic<StoredEvent> => topic(`events ${chatId}`);
export const deltasOf = (chatId: string): Topic<Delta> => topic(`deltas ${chatId}`);
/** Asks the chat's running attempt, on whichever node, to send its text again from the start. */
export const replayOf = (chatId: string): Topic => topic(`replay ${chatId}`);

const countEvent = prepared((sql, { chatId, updatedAt }: { chatId: string; updatedAt?: number }) =>
  sql
    .updateTable('chats')
    .set((eb) => ({ lastEventId: eb('lastEventId', '+', 1), updatedAt }))
    .where('id', '=', chatId)
    .returning('lastEventId'),
);
const insertEvent = prepared((sql, event: Tables['events']) => sql.insertInto('events').values(event));

/**
 * Stores an event, and returns its id. The id is a counter in the chat's row, whose lock makes events commit in
 * the order of their ids, as a sequence would not.
 */
export async function appendEvent(
  tx: Tx,
  chatId: string,
  type: StoredEvent['type'],
  view: object,
): Promise<number> {
  const [chat] = await countEvent(tx, type === 'message' ? { chatId, updatedAt: tx.now } : { chatId });
  if (!chat) throw new Fault('not-found', 'unknown_chat', 'The chat has just been deleted. Start a new one.');

  const { lastEventId: id } = chat;
  const event = { id, type, data: JSON.stringify(view) };
  await insertEvent(tx, { ...event, chatId, createdAt: tx.now });
  tx.publish(eventsOf(chatId), event);
  return id;
}

/** Removes some old events, which only let a listener resume. Says whether there may be more. */
export async function pruneEvents(tx: Tx, before: number): Promise<boolean> {
  const old = tx.sql
    .selectFrom('events')
    .select(['chatId', 'id'])
    .where('createdAt', '<', before)
    .orderBy('createdAt')
    .limit(PRUNED_AT_ONCE);
  const { numDeletedRows } = await tx.sql
    .deleteFrom('events')
    .where(sql<boolean>`("chatId", id) in ${old}`)
    .executeTakeFirstOrThrow();

  return numDeletedRows === BigInt(PRUNED_AT_ONCE);
}
