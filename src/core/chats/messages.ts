import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import { storable } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import { hook } from '../../db/signals.ts';
import type { Reader } from '../../db/tables.ts';
import { appendEvent } from './events.ts';
import type { StoredFile } from './files.ts';
import { attachFiles, FileView, filesOfMessages, viewOfFile } from './files.ts';
import { abridged, ToolCall, toolCallsOf } from './tool-calls.ts';

export interface Message {
  chatId: string;
  /** The id of its event: the order in which messages arrived. */
  seq: number;
  /** Its turn's place in the chat: the order in which a harness is told of them. */
  position: number;
  id: string;
  role: 'user' | 'agent' | 'notice';
  /** On a notice that stops being true once its turn goes on. */
  setback: 'failure' | 'wait' | null;
  text: string;
  turnId: string | null;
  /** The person who wrote it. Their name is kept here, so that it outlasts them. */
  authorId: string | null;
  authorName: string | null;
  createdAt: number;
}

declare module '../../db/tables.ts' {
  interface Tables {
    messages: Message;
  }
}

export const MAX_MESSAGE_BYTES = 2 ** 20;

export const MessageView = z.object({
  id: z.string(),
  role: z.string().describe('user, agent or notice'),
  setback: z
    .string()
    .optional()
    .describe('On a notice that stops being true once its turn goes on: failure or wait'),
  author: z
    .object({ id: z.string(), name: z.string() })
    .nullable()
    .describe('The person who wrote it, if one did'),
  text: z.string(),
  files: z.array(FileView),
  turnId: z.string().nullable(),
  toolCalls: z.array(ToolCall),
  createdAt: z.iso.datetime(),
});
export type MessageView = z.infer<typeof MessageView>;

function viewOfMessage(
  message: Omit<Message, 'seq' | 'position'>,
  toolCalls: ToolCall[],
  files: StoredFile[],
): MessageView {
  const { id, role, text, turnId, authorId, authorName } = message;
  const author = authorId === null ? null : { id: authorId, name: authorName ?? '' };
  return {
    id,
    role,
    ...(message.setback && { setback: message.setback }),
    author,
    text,
    files: files.map(viewOfFile),
    turnId,
    toolCalls,
    createdAt: isoTime(message.createdAt),
  };
}

/** Each with its files and, if it is a reply, its turn's tool calls. */
export async function viewsOfMessages(reader: Reader, messages: Message[]): Promise<MessageView[]> {
  const calls = await toolCallsOf(
    reader,
    messages.flatMap(({ role, turnId }) => (role === 'agent' && turnId) || []),
  );
  const files = await filesOfMessages(
    reader,
    messages.map(({ id }) => id),
  );

  return messages.map((message) =>
    viewOfMessage(
      message,
      (message.role === 'agent' && calls.get(message.turnId ?? '')) || [],
      files.filter(({ messageId }) => messageId === message.id),
    ),
  );
}

export function checkMessageText(text: string, hasFiles = false): void {
  if (text.trim() === '' && !hasFiles) {
    throw new Fault('invalid', 'empty_message', 'The message is empty. Write something to send.');
  }

  if (Buffer.byteLength(text) > MAX_MESSAGE_BYTES) {
    const message = 'The message is longer than the limit of 1 MiB. Shorten it, or attach it as a file.';
    throw new Fault('too-large', 'message_too_large', message);
  }
}

type NewMessage = Pick<Message, 'chatId' | 'role' | 'text'> &
  Partial<Pick<Message, 'id' | 'turnId' | 'position' | 'setback'>> & {
    toolCalls?: ToolCall[];
    files?: StoredFile[];
    author?: { id: string; name: string };
  };

const insertMessage = prepared((sql, message: Message) => sql.insertInto('messages').values(message));

/** Adds a message and its event. One that needs an answer goes through `enqueue` instead. */
export async function addMessage(
  tx: Tx,
  { toolCalls = [], files = [], author, position, ...fields }: NewMessage,
): Promise<Message> {
  const draft = {
    id: newId(),
    turnId: null,
    setback: null,
    authorId: author?.id ?? null,
    authorName: author?.name ?? null,
    createdAt: tx.now,
    ...fields,
    text: storable(fields.text),
  };
  const seq = await appendEvent(
    tx,
    draft.chatId,
    'message',
    viewOfMessage(draft, abridged(toolCalls), files),
  );

  const message = { ...draft, seq, position: position ?? seq };
  await insertMessage(tx, message);
  await attachFiles(tx, message.id, files);
  return message;
}

/** Tells the people in a chat something about a turn. A harness never sees a notice. */
export async function postNotice(
  tx: Tx,
  { id: turnId, chatId, position }: { id: string; chatId: string; position: number },
  text: string,
  setback: Message['setback'] = null,
): Promise<void> {
  await addMessage(tx, { chatId, turnId, position, role: 'notice', text, setback });
}

/** For what each of a turn's attempts may find anew. */
export async function postNoticeOnce(
  tx: Tx,
  turn: { id: string; chatId: string; position: number },
  text: string,
  since = turn.position,
): Promise<void> {
  const posted = await tx.sql
    .selectFrom('messages')
    .select('id')
    .where('position', '>=', since)
    .where((eb) => eb.and({ chatId: turn.chatId, role: 'notice', text: storable(text) }))
    .executeTakeFirst();
  if (!posted) await postNotice(tx, turn, text);
}

/** The texts of the notices that were posted about a turn since its latest claim. */
export async function noticesOf(
  { sql }: Reader,
  turn: { id: string; chatId: string; position: number; claimedAt: number | null },
): Promise<string[]> {
  const notices = await sql
    .selectFrom('messages')
    .select('text')
    .where((eb) => eb.and({ chatId: turn.chatId, turnId: turn.id, role: 'notice' as const }))
    .where('position', '>=', turn.position)
    .where('createdAt', '>=', turn.claimedAt ?? 0)
    .orderBy('seq')
    .execute();
  return notices.map(({ text }) => text);
}

export const messageReworded = hook<Pick<Message, 'chatId' | 'seq' | 'text'>>('message-reworded');

/** Replaces the text of a turn that has not begun, and adds files. Listeners are sent it again, under the same id. */
export async function rewordQuestion(
  tx: Tx,
  { chatId, messageSeq: seq }: { chatId: string; messageSeq: number },
  text: string,
  added: StoredFile[] = [],
): Promise<void> {
  const message = await tx.sql
    .updateTable('messages')
    .set({ text: storable(text) })
    .where((eb) => eb.and({ chatId, seq }))
    .returningAll()
    .executeTakeFirstOrThrow();
  const files = await filesOfMessages(tx, [message.id]);

  await attachFiles(tx, message.id, added, files.length);
  await appendEvent(tx, chatId, 'message', viewOfMessage(message, [], [...files, ...added]));
  await tx.fire(messageReworded, message);
}

/** Moves a turn's messages to its new place in the chat. */
export async function moveMessages(tx: Tx, chatId: string, from: number, position: number): Promise<void> {
  await tx.sql
    .updateTable('messages')
    .set({ position })
    .where('chatId', '=', chatId)
    .where('position', '=', from)
    .execute();
}

/** Deletes a turn's messages, and returns their `seq`. */
export async function dropMessagesAt(tx: Tx, chatId: string, position: number): Promise<number[]> {
  const dropped = await tx.sql
    .deleteFrom('messages')
    .where((eb) => eb.and({ chatId, position }))
    .returning('seq')
    .execute();
  return dropped.map(({ seq }) => seq);
}

export async function hasMessages({ sql }: Reader, chatId: string): Promise<boolean> {
  const messages = sql.selectFrom('messages').select('seq').where('chatId', '=', chatId);
  return !!(await messages.limit(1).executeTakeFirst());
}

/** The text of an answered turn's reply. */
export async function replyTo(
  { sql }: Reader,
  { chatId, position }: { chatId: string; position: number },
): Promise<string> {
  const reply = await sql
    .selectFrom('messages')
    .select('text')
    .where((eb) => eb.and({ chatId, position, role: 'agent' as const }))
    .executeTakeFirst();
  if (reply) return reply.text;

  throw new Fault('not-found', 'unknown_chat', 'The chat was deleted before its reply could be read.');
}

/** The text of a turn's message. */
export async function questionOf(
  { sql }: Reader,
  { chatId, messageSeq: seq }: { chatId: string; messageSeq: number },
): Promise<string> {
  const question = await sql
    .selectFrom('messages')
    .select('text')
    .where((eb) => eb.and({ chatId, seq }))
    .executeTakeFirst();
  return question?.text ?? '';
}

/** The texts of a turn's message and of those that people wrote just before it, oldest first. */
export async function questionsUpTo(
  { sql }: Reader,
  { chatId, position }: { chatId: string; position: number },
  limit: number,
): Promise<string[]> {
  const questions = await sql
    .selectFrom('messages')
    .select('text')
    .where((eb) => eb.and({ chatId, role: 'user' as const }))
    .where('position', '<=', position)
    .orderBy('position', 'desc')
    .limit(limit)
    .execute();
  return questions.map(({ text }) => text).reverse();
}

/** The texts of the notices about these turns. */
export async function noticesIn({ sql }: Reader, turnIds: string[]): Promise<string[]> {
  const notices = sql.selectFrom('messages').select('text').where('role', '=', 'notice').orderBy('seq');
  return (await notices.where('turnId', 'in', ['', ...turnIds]).execute()).map(({ text }) => text);
}
