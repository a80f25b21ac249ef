import { Fault } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import { clip, count, storable } from '../../base/text.ts';
import { type Chat, lockChat } from '../chats/chats.ts';
import { addMessage, checkMessageText } from '../chats/messages.ts';
import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import { hook } from '../../db/signals.ts';
import { announceTurn } from './transition.ts';
import type { Lane, Source, Turn } from './turn.ts';

const MAX_OPEN_TURNS = 1000;
const TITLE_CHARS = 80;

export const turnQueued = hook<Turn>('turn-queued');

export interface Submission {
  chat: Chat;
  text: string;
  source: Source;
  userId?: string | null;
  timeZone?: string | null;
  /** Sending the same key to the same chat again returns the first turn. */
  idempotencyKey?: string | null;
  /** For a consultation, the turn that asks. */
  parent?: Turn;
}

const LANES: Record<Source, Lane> = {
  person: 'person',
  teammate: 'consultation',
  'wake-up': 'unattended',
  review: 'unattended',
  webhook: 'unattended',
  file: 'unattended',
};

const UNSTARTED = {
  state: 'queued',
  wait: null,
  resumeAt: null,
  restingSince: null,
  caveat: null,
  isAside: 0,
  isSuspect: 0,
  isQuiet: 0,
  attempts: 0,
  fence: 0,
  node: null,
  leaseUntil: null,
  partialText: null,
  errorCode: null,
  errorMessage: null,
  harness: null,
  model: null,
  bookVersion: null,
  inputTokens: null,
  outputTokens: null,
  costUsd: null,
  startedAt: null,
  claimedAt: null,
  endedAt: null,
} as const;

const insertTurn = prepared((sql, turn: Turn) => sql.insertInto('turns').values(turn));
const countOpen = prepared((sql, { chatId }: { chatId: string }) =>
  sql
    .selectFrom('turns')
    .select(({ fn }) => [fn.countAll<number>().as('open'), fn.sum<number | null>('isAside').as('aside')])
    .where('chatId', '=', chatId)
    .where('endedAt', 'is', null),
);

/** The one way in for every message that needs an answer. */
export async function enqueue(tx: Tx, submission: Submission): Promise<Turn> {
  const { chat, text, source, parent, userId = null, timeZone = null, idempotencyKey = null } = submission;
  checkMessageText(text);
  await lockChat(tx, chat.id);

  const earlier = idempotencyKey !== null && (await findRepeated(tx, chat.id, idempotencyKey, text));
  if (earlier) return earlier;

  const isHead = await checkRoom(tx, chat.id);
  if (chat.title === null) await nameChat(tx, chat.id, text);

  const id = newId();
  const message = await addMessage(tx, { chatId: chat.id, role: 'user', text, turnId: id });
  const turn: Turn = {
    ...UNSTARTED,
    id,
    chatId: chat.id,
    agentId: chat.agentId,
    messageId: message.id,
    messageSeq: message.seq,
    position: message.position,
    source,
    lane: LANES[source],
    userId: parent?.userId ?? userId,
    timeZone: parent?.timeZone ?? timeZone,
    idempotencyKey,
    parentId: parent?.id ?? null,
    rootId: parent ? (parent.rootId ?? parent.id) : null,
    readyAt: isHead ? tx.now : null,
    createdAt: tx.now,
  };
  await insertTurn(tx, turn);

  await announceTurn(tx, turn);
  await tx.fire(turnQueued, turn);
  return turn;
}

async function findRepeated(tx: Tx, chatId: string, key: string, text: string): Promise<Turn | undefined> {
  const found = await tx.sql
    .selectFrom('turns')
    .innerJoin('messages', (join) =>
      join.onRef('messages.chatId', '=', 'turns.chatId').onRef('seq', '=', 'messageSeq'),
    )
    .selectAll('turns')
    .select('text')
    .where('turns.chatId', '=', chatId)
    .where('idempotencyKey', '=', key)
    .executeTakeFirst();
  if (!found) return undefined;

  const { text: earlierText, ...turn } = found;
  if (earlierText === storable(text)) return turn;

  const message = 'This idempotency key was already used for another message in this chat. Use a new key.';
  throw new Fault('conflict', 'idempotency_key_reused', message);
}

/** Refuses if the chat is full, and otherwise says whether a new turn would be its head. */
async function checkRoom(tx: Tx, chatId: string): Promise<boolean> {
  const [{ open = 0, aside = 0 } = {}] = await countOpen(tx, { chatId });
  if (open < MAX_OPEN_TURNS) return open === (aside ?? 0);

  const message = `This chat already has ${count(MAX_OPEN_TURNS, 'unanswered message')}, which is the limit. Wait for them, or cancel some.`;
  throw new Fault('too-many', 'chat_full', message);
}

async function nameChat(tx: Tx, chatId: string, text: string): Promise<void> {
  const title = clip(
    text
      .trim()
      .slice(0, 10 * TITLE_CHARS)
      .replace(/\s+/g, ' '),
    TITLE_CHARS,
  );
  await tx.sql
    .updateTable('chats')
    .set({ title })
    .where('id', '=', chatId)
    .where('title', 'is', null)
    .execute();
}
