import { DAY_MS, isoTime } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { type Chat, lockChat } from '../chats/chats.ts';
import type { Tx } from '../../db/database.ts';
import { cancel } from './end.ts';

/** The longest period of a budget, with room for its zone. */
const BUDGET_MEMORY_MS = 32 * DAY_MS;

/** Cancels a chat's turns, and deletes it with the consultations that it led to. */
export async function deleteChat(tx: Tx, chat: Chat): Promise<void> {
  if (chat.kind === 'goal') {
    throw refusal(
      "The goal chat cannot be deleted: it is the record that the agent's budget is counted from.",
    );
  }
  if (chat.kind === 'team') {
    throw refusal('A consultation goes with the chat that it came from. Delete that one.');
  }

  await lockChat(tx, chat.id);
  await checkNothingCounts(tx, chat.id);
  await remove(tx, chat.id);
}

async function checkNothingCounts(tx: Tx, chatId: string): Promise<void> {
  const { latest } = await tx.sql
    .selectFrom('turns')
    .select(({ fn }) => fn.max<number | null>('claimedAt').as('latest'))
    .where('chatId', '=', chatId)
    .where('lane', '=', 'unattended')
    .executeTakeFirstOrThrow();
  if (latest === null || latest + BUDGET_MEMORY_MS <= tx.now) return;

  const day = isoTime(latest + BUDGET_MEMORY_MS + DAY_MS).slice(0, 10);
  throw refusal(
    `This chat has unattended turns that may still count against a budget. It can be deleted from ${day}.`,
  );
}

async function remove(tx: Tx, chatId: string): Promise<void> {
  // Last first, so that none becomes the head on its way out.
  const open = await tx.sql
    .selectFrom('turns')
    .select('id')
    .where('chatId', '=', chatId)
    .where('endedAt', 'is', null)
    .orderBy('position', 'desc')
    .execute();
  for (const { id } of open) await cancel(tx, id);

  const consultations = await tx.sql
    .selectFrom('chats')
    .select('id')
    .where('originChatId', '=', chatId)
    .execute();
  for (const { id } of consultations) await remove(tx, id);

  await tx.sql.deleteFrom('chats').where('id', '=', chatId).execute();
}

function refusal(message: string): Fault {
  return new Fault('conflict', 'chat_not_deletable', message);
}
