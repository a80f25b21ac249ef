import type { Tx } from '../db/database.ts';
import { type Topic, topic } from '../db/signals.ts';

export interface StoredEvent {
  /** Counts from 1 in each chat, with no gaps. */
  id: number;
  type: 'message' | 'turn' | 'tool' | 'approval';
  /** JSON. */
  data: string;
}

declare module '../db/tables.ts' {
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

export const eventsOf = (chatId: string): Topic<StoredEvent> => topic(`events ${chatId}`);
export const deltasOf = (chatId: string): Topic<Delta> => topic(`deltas ${chatId}`);
/** Asks the chat's running attempt, on whichever node, to send its text again from the start. */
export const replayOf = (chatId: string): Topic => topic(`replay ${chatId}`);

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
  const { lastEventId: id } = await tx.sql
    .updateTable('chats')
    .set((eb) => ({
      lastEventId: eb('lastEventId', '+', 1),
      ...(type === 'message' && { updatedAt: tx.now }),
    }))
    .where('id', '=', chatId)
    .returning('lastEventId')
    .executeTakeFirstOrThrow();

  const event = { id, type, data: JSON.stringify(view) };
  await tx.sql
    .insertInto('events')
    .values({ ...event, chatId, createdAt: tx.now })
    .execute();
  tx.publish(eventsOf(chatId), event);
  return id;
}
