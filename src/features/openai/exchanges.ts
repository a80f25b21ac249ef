import { hash } from 'node:crypto';
import { paragraphs, storable } from '../../base/text.ts';
import type { User } from '../../core/people/users.ts';
import type { Question, SentMessage } from '../../core/turns/ask.ts';
import { lockTurn } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';
import type { Migration } from '../../db/migrate.ts';
import { runScript } from '../../db/migrations/script.ts';
import type { Reader } from '../../db/tables.ts';

/** An answer that a client was given, by which its conversation is known when it is sent again. */
interface Exchange {
  turnId: string;
  userId: string;
  /** Of the conversation up to and with this reply. Cleared once a later exchange has taken it up. */
  digest: string | null;
  /** As the client got it. A stream that lasted through an approval holds more than the chat's message does. */
  reply: string;
  /** The client's, as they were in force for this reply. */
  instructions: string;
}

declare module '../../db/tables.ts' {
  interface Tables {
    exchanges: Exchange;
  }
}

const TABLE = `
create table exchanges (
  "turnId" text primary key references turns on delete cascade,
  "userId" text not null,
  digest text,
  reply text not null
);

create index exchanges_by_digest on exchanges (digest, "turnId") where digest is not null;
`;

const INSTRUCTIONS = `
alter table exchanges add column instructions text not null default '';

update exchanges set instructions = coalesce(
  (select chats.instructions from turns join chats on chats.id = turns."chatId" where turns.id = exchanges."turnId"),
  ''
);
`;

export const EXCHANGE_MIGRATIONS: Migration[] = [
  (tx) => runScript(tx, TABLE),
  (tx) => runScript(tx, INSTRUCTIONS),
];

/** The turn that gave this user, from this agent, the last reply of this very history. */
export async function turnBefore({ sql }: Reader, question: Question): Promise<string | undefined> {
  if (!question.history?.length) return undefined;

  const exchange = await sql
    .selectFrom('exchanges')
    .select('turnId')
    .where('digest', '=', digestOf(question, question.history))
    .orderBy('turnId', 'desc')
    .limit(1)
    .executeTakeFirst();
  return exchange?.turnId;
}

export async function recordExchange(
  tx: Tx,
  question: Question,
  { turnId, reply, instructions }: Pick<Exchange, 'turnId' | 'reply' | 'instructions'>,
): Promise<void> {
  const { user, history = [], text, uploads, afterTurnId } = question;
  if (!(await lockTurn(tx, turnId))) return;

  const digest = digestOf(question, [
    ...history,
    { role: 'user', text, uploads },
    { role: 'agent', text: reply },
  ]);
  await tx.sql
    .insertInto('exchanges')
    .values({ turnId, userId: user.id, digest, reply: storable(reply), instructions: storable(instructions) })
    .execute();

  // It would hide another chat that began with the same words, and can still go on.
  if (afterTurnId)
    await tx.sql.updateTable('exchanges').set({ digest: null }).where('turnId', '=', afterTurnId).execute();
}

/** Nothing unless that turn's reply was given to this user. */
export async function instructionsAt(
  { sql }: Reader,
  user: User,
  turnId: string,
): Promise<string | undefined> {
  const exchange = await sql
    .selectFrom('exchanges')
    .select('instructions')
    .where('turnId', '=', storable(turnId))
    .where('userId', '=', user.id)
    .executeTakeFirst();
  return exchange?.instructions;
}

/** By turn, of those that were given to this user. */
export async function repliesTo(
  { sql }: Reader,
  user: User,
  turnIds: string[],
): Promise<Map<string, string>> {
  if (turnIds.length === 0) return new Map();

  const exchanges = await sql
    .selectFrom('exchanges')
    .select(['turnId', 'reply'])
    .where('turnId', 'in', turnIds.map(storable))
    .where('userId', '=', user.id)
    .execute();
  return new Map(exchanges.map(({ turnId, reply }) => [turnId, reply]));
}

/**
 * Blind to what changes with no one's editing: system messages, which often hold the time, white space around a
 * message, and whether a speaker's messages in a row were joined.
 */
function digestOf({ user, agent }: Question, messages: SentMessage[]): string {
  const speeches: SentMessage[] = [];
  for (const { role, text } of messages) {
    const last = speeches.at(-1);
    if (last?.role === role) last.text = paragraphs(last.text, text);
    else speeches.push({ role, text });
  }

  const said = speeches.map(({ role, text }) => [role, storable(text).trim()]);
  const hashes = messages.flatMap(({ files = [], uploads = [] }) => [
    ...files.map((file) => file.hash),
    ...uploads.map(({ content }) => hash('sha256', content)),
  ]);
  return hash('sha256', JSON.stringify([user.id, agent.id, said, ...hashes]), 'base64url');
}
