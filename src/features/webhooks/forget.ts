import { dropChat } from '../../core/chats/chats.ts';
import { hasMessages } from '../../core/chats/messages.ts';
import type { Tx } from '../../db/database.ts';

/** A subject whose turns were all quiet, and have been forgotten, leaves no chat. Its next delivery makes another. */
export async function dropEmptySubject(
  tx: Tx,
  { chatId, turnId }: { chatId: string; turnId: string },
): Promise<void> {
  const delivery = await tx.sql
    .selectFrom('webhookDeliveries')
    .select('subject')
    .where('turnId', '=', turnId)
    .executeTakeFirst();

  if (delivery?.subject && !(await hasMessages(tx, chatId))) await dropChat(tx, chatId);
}
