import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import { topic } from '../../db/signals.ts';
import { findChat } from '../chats/chats.ts';
import { appendEvent } from '../chats/events.ts';
import { moveMessages } from '../chats/messages.ts';
import { lockTurn, NO_WAIT, type Turn, updateTurn, viewOfTurn } from './turn.ts';

export type TurnNews = Pick<Turn, 'id' | 'chatId' | 'agentId' | 'state' | 'fence'>;

/** Any turn has changed. */
export const turnChanged = topic<TurnNews>('turn');
/** There is a turn to claim, or without a payload, there may be. */
export const turnReady = topic<Pick<Turn, 'id' | 'fence'> | undefined>('turn-ready');
/** A turn will need resuming at some later time. */
export const turnResting = topic('turn-resting');

/** Changes a locked turn and tells its chat. */
export async function changeTurn(tx: Tx, turn: Turn, changes: Partial<Turn>): Promise<Turn> {
  return announceTurn(tx, await updateTurn(tx, turn, changes));
}

export async function announceTurn(tx: Tx, turn: Turn): Promise<Turn> {
  const { id, chatId, agentId, state, fence } = turn;
  await appendEvent(tx, chatId, 'turn', viewOfTurn(turn));

  tx.publish(turnChanged, { id, chatId, agentId, state, fence });
  if (turn.readyAt !== null) tx.publish(turnReady, { id, fence });
  if (turn.resumeAt !== null) tx.publish(turnResting, undefined);
  return turn;
}

type Thread = Pick<Turn, 'chatId' | 'thread'>;

const selectHead = prepared((sql, { chatId, thread }: Thread) =>
  sql
    .selectFrom('turns')
    .selectAll()
    .where('chatId', '=', chatId)
    .where('thread', '=', thread)
    .where('isAside', '=', 0)
    .where('endedAt', 'is', null)
    .orderBy('position')
    .limit(1),
);

/** In a locked chat, the thread's first unfinished turn that has not stepped aside. No other may run. */
async function headOf(tx: Tx, { chatId, thread }: Thread): Promise<Turn | undefined> {
  return (await selectHead(tx, { chatId, thread }))[0];
}

/** Makes the thread's head claimable, if nothing holds it back. */
export async function advance(tx: Tx, thread: Thread): Promise<void> {
  const head = await headOf(tx, thread);
  if (head?.state === 'queued' && head.readyAt === null && head.resumeAt === null && !head.waitKind) {
    await changeTurn(tx, head, { readyAt: tx.now });
  }
}

/** Queues a turn again. One that had ended or stepped aside goes last; any other keeps its place. */
export async function requeue(tx: Tx, turn: Turn, changes: Partial<Turn> = {}): Promise<Turn> {
  const queued = {
    state: 'queued',
    ...NO_WAIT,
    resumeAt: null,
    isAside: 0,
    endedAt: null,
    ...changes,
  } as const;
  if (!turn.isAside && turn.endedAt === null) return changeTurn(tx, turn, { ...queued, readyAt: tx.now });

  const readyAt = (await headOf(tx, turn)) ? null : tx.now;
  return changeTurn(tx, turn, { ...queued, readyAt, position: await moveLast(tx, turn) });
}

/** Queues a resting turn again, unless it has moved on since it was read. */
export async function endRest(tx: Tx, { id, resumeAt }: { id: string; resumeAt: number }): Promise<void> {
  const turn = await lockTurn(tx, id);
  if (turn?.resumeAt === resumeAt) await requeue(tx, turn);
}

/** A position is the id of an event, so the one that the turn's next event will get is past all others. */
async function moveLast(tx: Tx, { chatId, position: earlier }: Turn): Promise<number> {
  const position = ((await findChat(tx, chatId))?.lastEventId ?? 0) + 1;
  await moveMessages(tx, chatId, earlier, position);
  return position;
}
