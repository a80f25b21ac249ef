import { Fault } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import { count, storable } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import { hook } from '../../db/signals.ts';
import { lockChat, nameChat } from '../chats/chats.ts';
import { filesOfMessages, type StoredFile } from '../chats/files.ts';
import { addMessage, checkMessageText, questionOf } from '../chats/messages.ts';
import { findByKey } from './queries.ts';
import { MAX_STEER_CHARS, steerSent } from './steering.ts';
import { type Request, termsOf } from './terms.ts';
import { announceTurn } from './transition.ts';
import type { Turn } from './turn.ts';
import { isSequel, NO_WAIT } from './turn.ts';

const MAX_OPEN_TURNS = 1000;

export const turnQueued = hook<Turn>('turn-queued');

export interface Submission extends Request {
  text: string;
  files?: StoredFile[];
  /** Sending the same key to the same chat again returns the first turn. */
  idempotencyKey?: string | null;
  /** Offers it to the chat's running turn, at that turn's next step. */
  steer?: boolean;
}

const UNSTARTED = {
  state: 'queued',
  ...NO_WAIT,
  replyEventId: null,
  resumeAt: null,
  restingSince: null,
  caveat: null,
  seenBy: null,
  isAside: 0,
  isSuspect: 0,
  isQuiet: 0,
  attempts: 0,
  fence: 0,
  node: null,
  leaseUntil: null,
  partialText: null,
  heardAt: null,
  errorCode: null,
  errorMessage: null,
  harness: null,
  model: null,
  bookVersion: null,
  inputTokens: null,
  outputTokens: null,
  costUsd: null,
  estimate: null,
  startedAt: null,
  claimedAt: null,
  endedAt: null,
} as const;

const insertTurn = prepared((sql, turn: Turn) => sql.insertInto('turns').values(turn));
const countOpen = prepared((sql, { chatId, thread }: { chatId: string; thread: string }) =>
  sql
    .selectFrom('turns')
    .select(({ fn }) => [
      fn.countAll<number>().as('open'),
      fn.countAll<number>().filterWhere('thread', '=', thread).filterWhere('isAside', '=', 0).as('ahead'),
    ])
    .where('chatId', '=', chatId)
    .where('endedAt', 'is', null),
);

/** The one way in for every message that needs an answer. */
export async function enqueue(tx: Tx, submission: Submission): Promise<Turn> {
  const { chat, text, source, user, files = [], idempotencyKey = null } = submission;
  const terms = termsOf(submission);
  checkMessageText(text, files.length > 0);
  await lockChat(tx, chat.id);

  const earlier = idempotencyKey !== null && (await findRepeated(tx, idempotencyKey, submission));
  if (earlier) return earlier;

  const isHead = await checkRoom(tx, submission, terms.thread);
  if (chat.title === null) await nameChat(tx, chat.id, text.trim() || (files[0]?.name ?? ''));

  const id = newId();
  const message = await addMessage(tx, {
    chatId: chat.id,
    role: 'user',
    text,
    turnId: id,
    files,
    author: source === 'person' ? user : undefined,
  });
  const turn: Turn = {
    ...UNSTARTED,
    id,
    chatId: chat.id,
    agentId: chat.agentId,
    messageId: message.id,
    messageSeq: message.seq,
    position: message.position,
    source,
    idempotencyKey,
    isKept: source === 'file' ? 1 : 0,
    steers: submission.steer && !isHead && text.length <= MAX_STEER_CHARS ? 1 : 0,
    ...terms,
    readyAt: isHead ? tx.now : null,
    createdAt: tx.now,
  };
  await insertTurn(tx, turn);

  await announceTurn(tx, turn);
  if (turn.steers) tx.publish(steerSent, chat.id);
  await tx.fire(turnQueued, turn);
  return turn;
}

async function findRepeated(
  tx: Tx,
  key: string,
  { chat, text, files = [] }: Submission,
): Promise<Turn | undefined> {
  const turn = await findByKey(tx, chat.id, key);
  if (!turn) return undefined;

  // A client that starts over uploads its files again, and gets new ids for them.
  const contentOf = (all: StoredFile[]): string => all.map(({ hash }) => hash).join();
  const hasSameFiles = contentOf(await filesOfMessages(tx, [turn.messageId])) === contentOf(files);
  if (hasSameFiles && (await questionOf(tx, turn)) === storable(text)) return turn;

  const message = 'This idempotency key was already used for another message in this chat. Use a new key.';
  throw new Fault('conflict', 'idempotency_key_reused', message);
}

/** Refuses if the chat is full, and otherwise says whether a new turn would be the head of its thread. */
async function checkRoom(tx: Tx, { chat, source }: Submission, thread: string): Promise<boolean> {
  const [{ open = 0, ahead = 0 } = {}] = await countOpen(tx, { chatId: chat.id, thread });
  // No one could send a sequel again.
  if (open < MAX_OPEN_TURNS || isSequel({ source })) return ahead === 0;

  const message = `This chat already has ${count(MAX_OPEN_TURNS, 'unanswered message')}, which is the limit. Wait for them, or cancel some.`;
  throw new Fault('too-many', 'chat_full', message);
}
