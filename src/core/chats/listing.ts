import { sql } from 'kysely';
import type { Page, Paging } from '../../db/paging.ts';
import { readPage } from '../../db/paging.ts';
import type { Reader } from '../../db/tables.ts';
import type { Chat } from './chats.ts';
/** The most recently active first. */
export function listChats(
  { sql }: Reader,
  match: Partial<Pick<Chat, 'agentId' | 'kind' | 'ownerId'>>,
  paging: Paging,
): Promise<Page<Chat>> {
  const chats = sql
    .selectFrom('chats')
    .selectAll()
    .where((eb) => eb.and(match));
  return readPage(chats, ['chats', 'updatedAt', 'desc'], paging);
}

export async function chatIdsOf({ sql }: Reader, agentId: string): Promise<string[]> {
  const chats = await sql
    .selectFrom('chats')
    .select('id')
    .where('agentId', '=', agentId)
    .orderBy('id')
    .execute();
  return chats.map(({ id }) => id);
}

/** When each of these agents last had a message. With `ownerId`, in that person's chats. */
export async function lastActivity(
  reader: Reader,
  agentIds: string[],
  ownerId?: string,
): Promise<Map<string, number | null>> {
  if (agentIds.length === 0) return new Map();

  const { rows } = await sql<{ id: string; at: number | null }>`
    with wanted (id) as (values ${sql.join(agentIds.map((id) => sql`(${id})`))})
    select id, (
      select "updatedAt" from chats
      where "agentId" = wanted.id and "lastEventId" > 0 ${ownerId ? sql`and "ownerId" = ${ownerId}` : sql``}
      order by "updatedAt" desc limit 1
    ) as at from wanted`.execute(reader.sql);
  return new Map(rows.map(({ id, at }) => [id, at]));
}

/** Those of the consultations and delegations that began in a chat. */
export function teamChatsOf({ sql }: Reader, originChatId: string, originTurnId?: string): Promise<Chat[]> {
  return sql
    .selectFrom('chats')
    .selectAll()
    .where((eb) => eb.and({ originChatId, originTurnId }))
    .execute();
}
