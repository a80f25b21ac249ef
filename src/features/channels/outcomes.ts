import { paragraphs } from '../../base/text.ts';
import { findChat } from '../../core/chats/chats.ts';
import { filesOfReply } from '../../core/chats/files.ts';
import { addMessage, noticesOf } from '../../core/chats/messages.ts';
import type { Core } from '../../core/core.ts';
import type { Delivery, Notification } from '../../core/outbox/outbox.ts';
import type { Turn } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';
import { bindingOf } from './bindings.ts';
import { closeDraft } from './drafts.ts';
import { literal, postLetter, serviceAt } from './letters.ts';
import { TITLES } from './services.ts';

export function usesChannels({ agents }: Core): boolean {
  return agents.list().some(({ definition }) => definition.channels.length > 0);
}

/** Posts how a turn ended to the place that its reply chat is bound to, in the transaction that ends it. */
export async function postOutcome(tx: Tx, core: Core, turn: Turn, reply: string | null): Promise<void> {
  const agent = core.agents.require(turn.agentId);
  const isOwnChat = turn.replyChatId === turn.chatId;
  // A reminder may have been set by a teammate, whose own book names no channel.
  const mayBeBound = isOwnChat ? agent.definition.channels.length > 0 : usesChannels(core);
  const binding =
    mayBeBound && turn.parentId === null && !turn.isQuiet && (await bindingOf(tx, turn.replyChatId));
  if (!binding) return;

  const draftOf = (await closeDraft(tx, turn.id)) ? turn.id : undefined;
  // A message that steered another turn is answered by that turn's reply.
  const isSilent = turn.state === 'cancelled' ? !draftOf : turn.state === 'answered' && reply === null;
  if (isSilent) return;

  const position = isOwnChat ? turn.position : (turn.replyEventId ?? 0);
  const files = reply === null ? [] : await filesOfReply(tx, { chatId: binding.chatId, position });
  const text = await wordsOf(tx, turn, reply);
  const content = {
    title: `A message from ${agent.name}`,
    text,
    fileIds: files.map(({ id }) => id),
    draftOf,
  };
  await postLetter(tx, binding, content, binding.chatId);
}

async function wordsOf(tx: Tx, turn: Turn, reply: string | null): Promise<string> {
  if (turn.state === 'cancelled') return paragraphs(turn.partialText, '*This reply was stopped.*');
  if (reply === null) return literal(`This turn failed. ${turn.errorMessage}`);
  return paragraphs(reply, ...(await noticesOf(tx, turn)).map(literal));
}

/** Members cannot see the outbox, so their chat says what did not reach them. */
export async function noteUndelivered(tx: Tx, { address, notification, error }: Delivery): Promise<void> {
  const service = serviceAt(address);
  const { chatId }: Notification = JSON.parse(notification);
  if (!service || !chatId || !(await findChat(tx, chatId))) return;

  const text = `A message of this chat could not be delivered by ${TITLES[service]}. ${error} An admin can send it again under Settings, Connections.`;
  await addMessage(tx, { chatId, role: 'notice', text });
}
