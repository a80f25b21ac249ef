import type { Reader } from '../../db/tables.ts';
import type { Driver } from '../../harness/contract.ts';
import { accountOf } from '../../harness/harnesses.ts';
import { type Conversation, findConversation } from '../chats/conversations.ts';
import type { AttemptRow } from '../turns/attempts.ts';
import type { LiveAttempt } from './live-attempt.ts';

/** After as many, the conversation itself may be what the harness dies of. */
const MOST_CRASHES = 2;
/** A harness stores the message even if its model is not to be had, and would pay for each copy from then on. */
const MOST_COPIES = 5;

/**
 * A plan or a webhook begins a new conversation with each turn, or its cost would grow with its age. It is stored
 * under that turn, since others of its thread may pass while it waits for room or an approval.
 */
export function conversationKeyOf({ turn, target }: LiveAttempt): Pick<Conversation, 'chatId' | 'account'> {
  return {
    chatId: turn.chatId,
    account: turn.thread ? `${accountOf(target)} ${turn.id}` : accountOf(target),
  };
}

/** The harness's conversation to continue. One that is passed over stays stored until a new one has answered. */
export async function conversationToResume(
  reader: Reader,
  driver: Driver,
  attempt: LiveAttempt,
  earlier: AttemptRow[],
): Promise<Conversation | undefined> {
  if (!driver.keepsHistory) return undefined;

  const { target, progress } = attempt;
  const conversation = await findConversation(reader, conversationKeyOf(attempt));

  const failures = earlier.filter(({ harness, errorCode }) => harness === target.name && errorCode !== null);
  const crashes = failures.filter(({ errorCode }) => errorCode === 'crash' || errorCode === 'silence');
  const isWorn = crashes.length >= MOST_CRASHES || failures.length >= MOST_COPIES;
  if (!conversation || driver.undoesFailures || !isWorn) return conversation;

  progress.warn("The harness's conversation kept failing, so it starts afresh from this chat's history.");
  return undefined;
}
