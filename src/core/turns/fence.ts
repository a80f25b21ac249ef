import { Fault } from '../../base/errors.ts';
import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import type { Reader } from '../../db/tables.ts';
import { FILE_COUNT, filesOfMessages, type StoredFile, withAttachments } from '../chats/files.ts';
import { lockTurn, type Turn } from './turn.ts';

/** The attempt is no longer its turn's: it was cancelled, parked or taken over. */
export class StaleAttempt extends Fault {
  constructor() {
    super('conflict', 'stale_attempt', 'This attempt is over, and can change nothing.');
  }
}

export function isCurrent(
  turn: Turn | undefined,
  attempt: Pick<Turn, 'fence'>,
): turn is Turn & { state: 'running' } {
  return turn?.state === 'running' && turn.fence === attempt.fence;
}

/** Locks the turn for a write by one of its attempts. The attempt's number decides, not the lease's expiry. */
export async function fence(tx: Tx, attempt: Pick<Turn, 'id' | 'fence'>): Promise<Turn> {
  const turn = await lockTurn(tx, attempt.id);
  if (!isCurrent(turn, attempt)) throw new StaleAttempt();
  return turn;
}

/** Finds none if the turn was cancelled right behind its claim, too soon for the news to reach its attempt. */
export async function messageToAnswer(
  reader: Reader,
  { id, fence, messageSeq }: Turn,
): Promise<{ text: string; files: StoredFile[] } | undefined> {
  const [message] = await selectMessage(reader, { id, fence, messageSeq });
  if (!message) return undefined;

  const files = message.fileCount > 0 ? await filesOfMessages(reader, [message.id]) : [];
  return { text: withAttachments('user', message.text, files), files };
}

const selectMessage = prepared((sql, { id, fence, messageSeq }: Pick<Turn, 'id' | 'fence' | 'messageSeq'>) =>
  sql
    .selectFrom('turns')
    .innerJoin('messages', 'messages.chatId', 'turns.chatId')
    .select(['messages.id', 'text', FILE_COUNT.as('fileCount')])
    .where((eb) => eb.and({ 'turns.id': id, fence, seq: messageSeq }))
    .where('leaseUntil', 'is not', null),
);
