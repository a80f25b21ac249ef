import { changed } from '../../core/subjects.ts';
import { keepTurn } from '../../core/turns/retention.ts';
import type { Tx } from '../../db/database.ts';
import type { Migration } from '../../db/migrate.ts';
import { runScript } from '../../db/migrations/script.ts';
import { type Page, type Paging, readPage } from '../../db/paging.ts';
import type { Reader } from '../../db/tables.ts';

/** One person's word that a reply was bad. It holds none of the exchange, and goes when its chat or its person does. */
export interface Mark {
  id: string;
  turnId: string;
  userId: string;
  agentId: string;
  /** The one in which the reply was posted. */
  chatId: string;
  note: string;
  createdAt: number;
}

declare module '../../db/tables.ts' {
  interface Tables {
    marks: Mark;
  }
}

const MARKS = `
create table marks (
  id text primary key,
  "turnId" text not null references turns on delete cascade,
  "userId" text not null references users on delete cascade,
  "agentId" text not null,
  "chatId" text not null references chats on delete cascade,
  note text not null,
  "createdAt" bigint not null,
  unique ("turnId", "userId")
);
create index marks_by_agent on marks ("agentId", "createdAt");
create index marks_by_chat on marks ("chatId");
`;

export const MARK_MIGRATIONS: Migration[] = [(tx) => runScript(tx, MARKS)];

/** Marking a reply again replaces the note. */
export async function saveMark(tx: Tx, mark: Mark): Promise<void> {
  await keepTurn(tx, mark.turnId);
  await tx.sql
    .insertInto('marks')
    .values(mark)
    .onConflict((conflict) => conflict.columns(['turnId', 'userId']).doUpdateSet({ note: mark.note }))
    .execute();
  tx.publish(changed('marks'), undefined);
}

/** With no `userId`, everyone's. */
export async function dropMarks(
  tx: Tx,
  { turnId, userId }: { turnId: string; userId?: string },
): Promise<void> {
  await tx.sql
    .deleteFrom('marks')
    .where((eb) => eb.and({ turnId, userId }))
    .execute();
  tx.publish(changed('marks'), undefined);
}

/** Newest first. */
export function listMarks(
  { sql }: Reader,
  filter: Partial<Pick<Mark, 'agentId' | 'chatId' | 'userId'>>,
  paging: Paging,
): Promise<Page<Mark>> {
  const marks = sql
    .selectFrom('marks')
    .selectAll()
    .where((eb) => eb.and(filter));
  return readPage(marks, ['marks', 'createdAt', 'desc'], paging);
}

/** By agent. A reply that several people have marked counts once. */
export function countMarkedReplies({
  sql,
}: Reader): Promise<{ agentId: string; replies: number; latestAt: number }[]> {
  return sql
    .selectFrom('marks')
    .select(({ fn }) => [
      'agentId',
      fn.count<number>('turnId').distinct().as('replies'),
      fn.max('createdAt').as('latestAt'),
    ])
    .groupBy('agentId')
    .orderBy('agentId')
    .execute();
}
