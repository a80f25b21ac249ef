import { Fault } from '../../base/errors.ts';
import type { Tx } from '../../db/database.ts';
import { type Chat, dropChat, lockChat } from '../chats/chats.ts';
import { chatIdsOf, consultationsOf } from '../chats/listing.ts';
import { cancel } from './end.ts';
import { openTurnsIn } from './queries.ts';

/**
 * Cancels a chat's turns, and deletes it with the consultations that it led to. The ledger keeps what they cost.
 * Returns the ids of them all.
 */
export async function deleteChat(tx: Tx, chat: Chat): Promise<string[]> {
  if (chat.kind === 'goal')
    throw refusal("The goal chat cannot be deleted: it is the record of the agent's plans.");
  if (chat.kind === 'team')
    throw refusal('A consultation goes with the chat that it came from. Delete that one.');

  await lockChat(tx, chat.id);
  return remove(tx, chat.id);
}

/** The same for every chat of an agent, of whatever kind. */
export async function deleteChatsOf(tx: Tx, agentId: string): Promise<string[]> {
  const removed: string[] = [];
  for (const id of await chatIdsOf(tx, agentId)) {
    await lockChat(tx, id);
    removed.push(...(await remove(tx, id)));
  }
  return removed;
}

async function remove(tx: Tx, chatId: string): Promise<string[]> {
  // Last first, so that none becomes the head on its way out.
  for (const { id } of (await openTurnsIn(tx, chatId)).reverse()) await cancel(tx, id);

  const removed = [chatId];
  for (const id of await consultationsOf(tx, chatId)) removed.push(...(await remove(tx, id)));
  await dropChat(tx, chatId);
  return removed;
}

function refusal(message: string): Fault {
  return new Fault('conflict', 'chat_not_deletable', message);
}
