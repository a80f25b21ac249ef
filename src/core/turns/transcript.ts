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
  const limit = fitting(sizes, PAGE_BYTES) || query.limit;
  return pageOf(
    await inOrder
      .selectAll()
      .limit(limit + 1)
      .execute(),
    limit,
    ({ seq }) => [seq, ''],
  );
}

/** How many of these fit. The first always does. */
function fitting(sizes: { bytes: number }[], room: number): number {
  let bytes = 0;
  const overflow = sizes.findIndex((size) => {
    bytes += size.bytes;
    return bytes > room;
  });
  return overflow === -1 ? sizes.length : Math.max(overflow, 1);
}

/** With none of the three, the end of the chat. */
interface Place {
  before?: number;
  after?: number;
  /** The id of a message or turn. */
  around?: string;
  limit: number;
}

interface Stretch {
  messages: Message[];
  /** The first and the last position, each only if the chat goes on beyond it. */
  older: number | null;
  newer: number | null;
}

/** Whole turns in their order, with about `limit` messages. */
export async function stretchOf(db: Reader, chatId: string, place: Place): Promise<Stretch> {
  const inChat = db.sql.selectFrom('messages').where('chatId', '=', chatId);
  const [first, last] = await boundsOf(db, chatId, place);

  const messages = await inChat
    .selectAll()
    .where((eb) => eb.between('position', first, last))
    .orderBy('position')
    .orderBy('seq')
    .execute();

  const edge = async (side: '<' | '>', position: number): Promise<number | null> =>
    (await inChat.select('position').where('position', side, position).limit(1).executeTakeFirst())
      ? position
      : null;
  return { messages, older: await edge('<', first), newer: await edge('>', last) };
}

async function boundsOf(
  db: Reader,
  chatId: string,
  { before, after, around, limit }: Place,
): Promise<[first: number, last: number]> {
  const inChat = db.sql.selectFrom('messages').where('chatId', '=', chatId);

  /** The position that a share of the page reaches on one side of another. */
  async function reach(side: '<' | '>', from: number, share = 1): Promise<number> {
    const sizes = await inChat
      .select(['position', BYTES.as('bytes')])
      .where('position', side, from)
      .orderBy('position', side === '<' ? 'desc' : 'asc')
      .limit(Math.floor(limit * share))
      .execute();
    return sizes[fitting(sizes, PAGE_BYTES * share) - 1]?.position ?? from;
  }

  if (after !== undefined) return [after + 1, await reach('>', after)];

  const sought =
    around &&
    (await inChat
      .select('position')
      .where((eb) => eb('id', '=', around).or('turnId', '=', around))
      .executeTakeFirst());
  if (sought) return [await reach('<', sought.position, 1 / 2), await reach('>', sought.position, 1 / 2)];

  const end = before ?? Number.MAX_SAFE_INTEGER;
  return [await reach('<', end), end - 1];
}
