import { sql } from 'kysely';
import type { Page, Paging } from '../../db/paging.ts';
import { pageOf, readCursor } from '../../db/paging.ts';
import type { Reader } from '../../db/tables.ts';
import type { Message } from '../chats/messages.ts';

/** A page ends early rather than hold more text than this. */
const PAGE_BYTES = 8 * 2 ** 20;

/** A turn's tool calls and partial text are counted with each of its messages, which errs on the safe side. */
const BYTES = sql<number>`octet_length(text)
  + (select coalesce(sum(octet_length(arguments) + octet_length(result)), 0) from "toolCalls" where "turnId" = messages."turnId")
  + coalesce((select octet_length("partialText") from turns where id = messages."turnId"), 0)`;

/** A page of a chat's messages, in the order in which they arrived or the reverse. */
export async function pageOfMessages(
  db: Reader,
  chatId: string,
  query: Paging,
  isNewestFirst: boolean,
): Promise<Page<Message>> {
  const [from] = readCursor(query) ?? [];
  const inOrder = db.sql
    .selectFrom('messages')
    .where('chatId', '=', chatId)
    .$if(from !== undefined, (rows) => rows.where('seq', isNewestFirst ? '<' : '>', from ?? 0))
    .orderBy('seq', isNewestFirst ? 'desc' : 'asc');

  const sizes = await inOrder.select(BYTES.as('bytes')).limit(query.limit).execute();
  let bytes = 0;
  const overflow = sizes.findIndex((size) => {
    bytes += size.bytes;
    return bytes > PAGE_BYTES;
  });
  const limit = overflow === -1 ? query.limit : Math.max(overflow, 1);

  return pageOf(
    await inOrder
      .selectAll()
      .limit(limit + 1)
      .execute(),
    limit,
    ({ seq }) => [seq, ''],
  );
}
