import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import { topic } from '../../db/signals.ts';
import type { Reader } from '../../db/tables.ts';
import { moveMessages } from '../chats/messages.ts';
import { changeTurn } from './transition.ts';
import { findTurn, type Turn } from './turn.ts';

// A steering message is an ordinary queued turn, which the running one may be shown. It leaves the queue only in the
// commit of that turn's reply, so whatever crashes, exactly one of the two answers it.

/** A longer message could overflow the running turn's window, and waits for a turn of its own. */
export const MAX_STEER_CHARS = 16_000;

/** A message was sent to steer the running turn of that chat. */
export const steerSent = topic<string>('steer-sent');

type Thread = Pick<Turn, 'chatId' | 'thread'>;

const selectSteering = prepared((sql, { chatId, thread }: Thread) =>
  sql
    .selectFrom('turns')
    .selectAll()
    .where('chatId', '=', chatId)
    .where('thread', '=', thread)
    .where('endedAt', 'is', null)
    .where('steers', '=', 1)
    .where('startedAt', 'is', null)
    .orderBy('position'),
);

/** Nobody steers a turn that runs with another's rights or money, or whose reply a program will read. */
export function isSteerable({ payer, userId, parentId, replyFormat }: Turn): boolean {
  return payer === 'person' && userId !== null && parentId === null && replyFormat === null;
}

/** The messages that wait to steer a running turn, oldest first. */
export async function steeringFor(reader: Reader, { chatId, thread, userId }: Turn): Promise<Turn[]> {
  return (await selectSteering(reader, { chatId, thread })).filter((turn) => turn.userId === userId);
}

export async function markSeen(tx: Tx, running: Turn, id: string): Promise<void> {
  const turn = await findTurn(tx, id);
  if (turn?.endedAt === null) await changeTurn(tx, turn, { seenBy: running.id });
}

/** For an attempt that ended without a reply. The next one is shown them again, or they get their own turns. */
export async function forgetSeen(tx: Tx, running: Turn): Promise<void> {
  for (const turn of await seenBy(tx, running)) await changeTurn(tx, turn, { seenBy: null });
}

/** Ends the turns that a reply answers too. Their messages move up to stand before it. */
export async function answerSeen(tx: Tx, answered: Turn): Promise<Turn[]> {
  const { position, harness, model, bookVersion } = answered;
  const changes = { position, harness, model, bookVersion, startedAt: tx.now, endedAt: tx.now };
  const ended: Turn[] = [];

  for (const turn of await seenBy(tx, answered)) {
    await moveMessages(tx, turn.chatId, turn.position, position);
    ended.push(await changeTurn(tx, turn, { ...changes, state: 'answered' }));
  }
  return ended;
}

async function seenBy(tx: Tx, running: Turn): Promise<Turn[]> {
  return (await steeringFor(tx, running)).filter((turn) => turn.seenBy === running.id);
}
