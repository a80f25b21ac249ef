import type { Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';

/** A harness's own record of a chat. */
export interface Conversation {
  chatId: string;
  account: string;
  /** The harness's id for it. */
  id: string;
  /** The last turn that it is sure to have seen. It is given whatever came later. */
  seenPosition: number;
}

declare module '../../db/tables.ts' {
  interface Tables {
    conversations: Conversation;
  }
}

type Key = Pick<Conversation, 'chatId' | 'account'>;

export function findConversation(
  { sql }: Reader,
  { chatId, account }: Key,
): Promise<Conversation | undefined> {
  return sql
    .selectFrom('conversations')
    .selectAll()
    .where('chatId', '=', chatId)
    .where('account', '=', account)
    .executeTakeFirst();
}

export async function saveConversation(tx: Tx, conversation: Conversation): Promise<void> {
  await tx.sql
    .insertInto('conversations')
    .values(conversation)
    .onConflict((conflict) => conflict.columns(['chatId', 'account']).doUpdateSet(conversation))
    .execute();
}

export async function forgetConversation(tx: Tx, { chatId, account }: Key): Promise<void> {
  await tx.sql
    .deleteFrom('conversations')
    .where('chatId', '=', chatId)
    .where('account', '=', account)
    .execute();
}

/** For a turn that ends after a later one. Those who have seen the later one would never be given it. */
export async function forgetConversationsPast(tx: Tx, chatId: string, position: number): Promise<void> {
  await tx.sql
    .deleteFrom('conversations')
    .where('chatId', '=', chatId)
    .where('seenPosition', '>', position)
    .execute();
}
