import { prepared } from '../../db/prepared.ts';
import type { Reader } from '../../db/tables.ts';
import { FILE_COUNT, filesOfMessages, type StoredFile, withAttachments } from '../chats/files.ts';
import type { Turn } from './turn.ts';

/** A turn's message as a harness is given it, with a line for each of its files. */
interface Asked {
  text: string;
  files: StoredFile[];
}

/** Finds none if the turn was cancelled right behind its claim, too soon for the news to reach its attempt. */
export async function messageToAnswer(
  reader: Reader,
  { id, fence, messageSeq }: Turn,
): Promise<Asked | undefined> {
  const [message] = await selectMessage(reader, { id, fence, messageSeq });
  return message && withFiles(reader, message);
}

export async function messageOfTurn(reader: Reader, { chatId, messageSeq: seq }: Turn): Promise<Asked> {
  const message = reader.sql
    .selectFrom('messages')
    .select(['id', 'text', FILE_COUNT.as('fileCount')])
    .where((eb) => eb.and({ chatId, seq }));
  return withFiles(reader, await message.executeTakeFirstOrThrow());
}

async function withFiles(
  reader: Reader,
  { id, text, fileCount }: { id: string; text: string; fileCount: number },
): Promise<Asked> {
  const files = fileCount > 0 ? await filesOfMessages(reader, [id]) : [];
  return { text: withAttachments('user', text, files), files };
}

const selectMessage = prepared((sql, { id, fence, messageSeq }: Pick<Turn, 'id' | 'fence' | 'messageSeq'>) =>
  sql
    .selectFrom('turns')
    .innerJoin('messages', 'messages.chatId', 'turns.chatId')
    .select(['messages.id', 'text', FILE_COUNT.as('fileCount')])
    .where((eb) => eb.and({ 'turns.id': id, fence, seq: messageSeq }))
    .where('leaseUntil', 'is not', null),
);
