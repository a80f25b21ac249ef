import { sql } from 'kysely';
import type { Tx } from '../../db/database.ts';
import { hook } from '../../db/signals.ts';
import { type Chat, lockChat } from '../chats/chats.ts';
import { teamChatsOf } from '../chats/listing.ts';
import { dropMessagesAt } from '../chats/messages.ts';
import { shortenToolCall } from '../chats/tool-calls.ts';
import { removeChat } from './delete-chat.ts';
import { lockTurn, updateTurn } from './turn.ts';

const BATCH = 100;

export const messagesForgotten = hook<{ chatId: string; turnId: string; seqs: number[] }>(
  'messages-forgotten',
);

/**
 * Deletes some turns that had nothing to report, with their consultations, whose chats it returns. One that handed
 * work over or asked a question stays. Gives nothing if none was left.
 */
export async function forgetQuietTurns(tx: Tx, before: number): Promise<Chat[] | undefined> {
  const turns = await tx.sql
    .selectFrom('turns')
    .select(['id', 'chatId', 'position'])
    // The condition of their index, word for word.
    .where(sql<boolean>`"isQuiet" = 1 and "isKept" = 0 and "taskId" is null`)
    .where('endedAt', '<', before)
    .limit(BATCH)
    .execute();
  const removed: Chat[] = [];

  for (const { id, chatId, position } of turns) {
    await lockChat(tx, chatId);
    for (const chat of await teamChatsOf(tx, chatId, id)) removed.push(...(await removeChat(tx, chat)));

    await tx.sql.deleteFrom('turns').where('id', '=', id).execute();
    await tx.fire(messagesForgotten, {
      chatId,
      turnId: id,
      seqs: await dropMessagesAt(tx, chatId, position),
    });
  }
  return turns.length > 0 ? removed : undefined;
}

export async function keepTurn(tx: Tx, id: string): Promise<void> {
  const turn = await lockTurn(tx, id);
  if (turn) await updateTurn(tx, turn, { isKept: 1 });
}

/** Shortens the records of some tool calls, and says whether there were any. */
export async function shortenOldToolCalls(tx: Tx, before: number): Promise<boolean> {
  const calls = await tx.sql
    .selectFrom('toolCalls')
    .selectAll()
    // The condition of their index, word for word.
    .where(sql<boolean>`length(arguments) + length(coalesce(result, '')) > 4200`)
    .where((eb) =>
      eb(eb.selectFrom('turns').select('endedAt').whereRef('turns.id', '=', 'turnId'), '<', before),
    )
    .limit(BATCH)
    .execute();

  for (const call of calls) await shortenToolCall(tx, call);
  return calls.length > 0;
}
