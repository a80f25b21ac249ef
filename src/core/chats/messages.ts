import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import { storable } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import { appendEvent } from './events.ts';
import { ToolCall } from './tool-calls.ts';

export interface Message {
  chatId: string;
  /** The id of its event: the order in which messages arrived. */
  seq: number;
  /** Its turn's place in the chat: the order in which a harness is told of them. */
  position: number;
  id: string;
  role: 'user' | 'agent' | 'notice';
  text: string;
  turnId: string | null;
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
  text: z.string(),
  turnId: z.string().nullable(),
  toolCalls: z.array(ToolCall),
  createdAt: z.iso.datetime(),
});
export type MessageView = z.infer<typeof MessageView>;

export function viewOfMessage(
  message: Omit<Message, 'seq' | 'position'>,
  toolCalls: ToolCall[],
): MessageView {
  const { id, role, text, turnId } = message;
  return { id, role, text, turnId, toolCalls, createdAt: isoTime(message.createdAt) };
}

export function checkMessageText(text: string): void {
  if (text.trim() === '') {
    throw new Fault('invalid', 'empty_message', 'The message is empty. Write something to send.');
  }

  if (Buffer.byteLength(text) > MAX_MESSAGE_BYTES) {
    const message = 'The message is longer than the limit of 1 MiB. Shorten it, or attach it as a file.';
    throw new Fault('too-large', 'message_too_large', message);
  }
}

type NewMessage = Pick<Message, 'chatId' | 'role' | 'text'> &
  Partial<Pick<Message, 'turnId' | 'position'>> & { toolCalls?: ToolCall[] };

const insertMessage = prepared((sql, message: Message) => sql.insertInto('messages').values(message));

/** Adds a message and its event. One that needs an answer goes through `enqueue` instead. */
export async function addMessage(
  tx: Tx,
  { toolCalls = [], position, ...fields }: NewMessage,
): Promise<Message> {
  const draft = { id: newId(), turnId: null, createdAt: tx.now, ...fields, text: storable(fields.text) };
  const seq = await appendEvent(tx, draft.chatId, 'message', viewOfMessage(draft, toolCalls));

  const message = { ...draft, seq, position: position ?? seq };
  await insertMessage(tx, message);
  return message;
}

/** Tells the people in a chat something about a turn. A harness never sees a notice. */
export async function postNotice(tx: Tx, turn: { id: string; chatId: string }, text: string): Promise<void> {
  await addMessage(tx, { chatId: turn.chatId, turnId: turn.id, role: 'notice', text });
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
