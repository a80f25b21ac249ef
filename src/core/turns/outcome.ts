import type { Tx } from '../../db/database.ts';
import type { Chat } from '../chats/chats.ts';
import { announceChat, createChat, findChat, lockChat, nameChat } from '../chats/chats.ts';
import type { StoredFile } from '../chats/files.ts';
import { addMessage, postNotice, questionOf } from '../chats/messages.ts';
import type { ToolCall } from '../chats/tool-calls.ts';
import type { Turn, TurnError } from './turn.ts';
import { isForTeammate, isReport, isSequel } from './turn.ts';
export type Ending =
  | {
      state: 'answered';
      reply: string;
      /** Each is of the turn's chat or of its reply chat, and goes on the reply there. */
      files?: StoredFile[];
      toolCalls?: ToolCall[];
      notices: string[];
      isQuiet: boolean;
      caveat: string | null;
      /** Whether it was given steering messages, which the reply answers too. */
      wasSteered?: boolean;
    }
  | { state: 'failed' | 'cancelled'; error: TurnError };

type Posted = Pick<Turn, 'replyChatId' | 'replyEventId'>;

/** Records a turn's outcome in its chat, and posts it to its reply chat if that is another. */
export async function postOutcome(tx: Tx, turn: Turn, ending: Ending): Promise<Posted> {
  const unposted = { replyChatId: turn.replyChatId, replyEventId: null };
  if (ending.state === 'cancelled') return unposted;

  const eventId = await post(tx, turn, ending, turn);
  const isNews = ending.state !== 'answered' || ((isReport(turn) || isSequel(turn)) && !ending.isQuiet);
  if (!isNews || isForTeammate(turn)) return unposted;
  if (turn.replyChatId === turn.chatId) return { replyChatId: turn.chatId, replyEventId: eventId };

  const chat = await replyChatOf(tx, turn);
  announceChat(tx, chat);
  return { replyChatId: chat.id, replyEventId: await post(tx, turn, ending, { chatId: chat.id }) };
}

/** Returns the event of the reply, or of the notice that stands for it. */
async function post(
  tx: Tx,
  { id: turnId }: Turn,
  ending: Ending,
  { chatId, position }: { chatId: string; position?: number },
): Promise<number> {
  if (ending.state !== 'answered') {
    const text = `This turn failed. ${ending.error.message}`;
    return (await addMessage(tx, { chatId, turnId, position, role: 'notice', setback: 'failure', text })).seq;
  }

  const { reply: text, toolCalls, notices } = ending;
  const files = ending.files?.filter((file) => file.chatId === chatId);
  const reply = await addMessage(tx, { chatId, turnId, position, role: 'agent', text, files, toolCalls });
  for (const notice of notices) await postNotice(tx, { ...reply, id: turnId }, notice);
  return reply.seq;
}

/** Locks it. A person who has deleted the chat in which they asked gets a new one. */
export async function replyChatOf(tx: Tx, turn: Turn): Promise<Chat> {
  await lockChat(tx, turn.replyChatId);
  const asked = await findChat(tx, turn.replyChatId);
  if (asked) return asked;

  const agentId = turn.replyAgentId ?? turn.agentId;
  const chat = await createChat(tx, { agentId, kind: 'user', ownerId: turn.userId });
  await nameChat(tx, chat.id, await questionOf(tx, turn));
  return chat;
}
