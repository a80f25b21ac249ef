import { type Conversation, findConversation } from '../chats/conversations.ts';
import type { Reader } from '../../db/tables.ts';
import type { Driver } from '../../harness/contract.ts';
import { accountOf } from '../../harness/harnesses.ts';
import type { AttemptRow } from '../turns/end.ts';
import type { LiveAttempt } from './live-attempt.ts';

/** After as many, the conversation itself may be what the harness dies of. */
const MOST_CRASHES = 2;
/** A harness stores the message even if its model is not to be had, and would pay for each copy from then on. */
const MOST_COPIES = 5;

/** The harness's conversation to continue. One that is passed over stays stored until a new one has answered. */
export async function conversationToResume(
  reader: Reader,
  driver: Driver,
  { chat, target, progress }: LiveAttempt,
  earlier: AttemptRow[],
): Promise<Conversation | undefined> {
  if (!driver.keepsHistory) return undefined;

  const conversation = await findConversation(reader, { chatId: chat.id, account: accountOf(target) });
  const failures = earlier.filter(({ harness, errorCode }) => harness === target.name && errorCode !== null);
  const crashes = failures.filter(({ errorCode }) => errorCode === 'crash' || errorCode === 'silence');
  const isWorn = crashes.length >= MOST_CRASHES || failures.length >= MOST_COPIES;
  if (!conversation || driver.undoesFailures || !isWorn) return conversation;

  progress.warn("The harness's conversation kept failing, so it starts afresh from this chat's history.");
  return undefined;
}
