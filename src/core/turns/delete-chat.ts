import { Fault } from '../../base/errors.ts';
import type { Tx } from '../../db/database.ts';
import { type Chat, dropChat, findChat, lockChat } from '../chats/chats.ts';
import { chatIdsOf, teamChatsOf } from '../chats/listing.ts';
import { openErrands } from '../errands/errand.ts';
import { cancel, stopWork } from './end.ts';
import { openTurnsIn } from './queries.ts';

/**
 * Cancels a chat's turns, and deletes it with the teammates' chats that it led to. The ledger keeps what they cost.
 * Returns them all.
 */
export async function deleteChat(tx: Tx, chat: Chat): Promise<Chat[]> {
  if (chat.kind === 'goal')
    throw refusal("The goal chat cannot be deleted: it is the record of the agent's plans.");
  if (chat.kind === 'team')
    throw refusal('A consultation goes with the chat that it came from. Delete that one.');

  await lockChat(tx, chat.id);
  return removeChat(tx, chat);
}

/** The same for every chat of an agent, of whatever kind. */
export async function deleteChatsOf(tx: Tx, agentId: string): Promise<string[]> {
  const removed: string[] = [];
  for (const id of await chatIdsOf(tx, agentId)) {
    await lockChat(tx, id);
    const chat = await findChat(tx, id);
    if (chat) removed.push(...(await removeChat(tx, chat)).map((each) => each.id));
  }
  return removed;
}

export async function removeChat(tx: Tx, chat: Chat): Promise<Chat[]> {
  const chatId = chat.id;

  for (const { turnId } of await openErrands(tx, { chatId })) await stopWork(tx, turnId);
  // Last first, so that none becomes the head on its way out.
  for (const { id } of (await openTurnsIn(tx, chatId)).reverse()) await cancel(tx, id);

  const removed = [chat];
  for (const asked of await teamChatsOf(tx, chatId)) removed.push(...(await removeChat(tx, asked)));
  await dropChat(tx, chatId);
  return removed;
}

function refusal(message: string): Fault {
  return new Fault('conflict', 'chat_not_deletable', message);
}
