import { Fault } from '../../base/errors.ts';
import { postNotice } from '../chats/messages.ts';
import { interruptToolCalls } from '../chats/tool-calls.ts';
import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import { hook } from '../../db/signals.ts';
import { withdrawApprovals } from '../approvals/approval.ts';
import { advance, changeTurn, requeue } from './transition.ts';
import { lockTurn, type Turn, type TurnError } from './turn.ts';

export type AttemptOutcome =
  | 'answered'
  | 'failed'
  | 'cancelled'
  /** Its server died or lost the lease. */
  | 'lost'
  // The rest are not spent.
  | 'stopped'
  | 'held'
  | 'parked'
  /** The harness's conversation was unusable, and the next attempt starts a new one. */
  | 'afresh';

export interface AttemptRow {
  turnId: string;
  number: number;
  outcome: AttemptOutcome;
  harness: string | null;
  errorCode: string | null;
  errorMessage: string | null;
  startedAt: number;
  endedAt: number;
}

declare module '../../db/tables.ts' {
  interface Tables {
    attempts: AttemptRow;
  }
}

/** A turn was answered, failed or cancelled. `reply` is the answer's text. */
export const turnEnded = hook<{ turn: Turn; reply: string | null }>('turn-ended');

const CANCELLED: TurnError = { code: 'cancelled', message: 'The turn was cancelled.' };
/** Why consultations are cancelled when their caller's attempt is only set aside. They cost their chain nothing. */
const SET_ASIDE: Partial<Record<AttemptOutcome, TurnError>> = {
  parked: { code: 'parked', message: 'Its chain was parked to wait for an approval.' },
  stopped: { code: 'stopped', message: 'The server was stopped, and its caller will ask again.' },
};
const CALLER_GONE: TurnError = { code: 'caller_gone', message: 'The turn that asked is no longer waiting.' };

export type Ending =
  | { state: 'answered'; reply: string; isQuiet: boolean; caveat: string | null }
  | { state: 'failed' | 'cancelled'; error: TurnError };

/** Ends a locked turn for good, and lets the next of its chat go. */
export async function endTurn(tx: Tx, turn: Turn, ending: Ending): Promise<Turn> {
  const error = ending.state === 'answered' ? null : ending.error;
  const outcome = error?.code === 'parked' || error?.code === 'stopped' ? error.code : ending.state;
  if (turn.state === 'running') await closeAttempt(tx, turn, outcome, error);
  if (turn.state === 'waiting') await withdrawApprovals(tx, { rootId: turn.id });
  if (ending.state === 'failed') await postNotice(tx, turn, `This turn failed. ${ending.error.message}`);

  const ended = await changeTurn(tx, turn, {
    state: ending.state,
    endedAt: tx.now,
    errorCode: error?.code ?? null,
    errorMessage: error?.message ?? null,
    wait: null,
    readyAt: null,
    resumeAt: null,
    leaseUntil: null,
    ...(ending.state === 'answered' && {
      partialText: null,
      isQuiet: ending.isQuiet ? 1 : 0,
      caveat: ending.caveat,
    }),
  });
  await advance(tx, turn.chatId);
  await tx.fire(turnEnded, { turn: ended, reply: ending.state === 'answered' ? ending.reply : null });
  return ended;
}

const insertAttempt = prepared((sql, attempt: AttemptRow) => sql.insertInto('attempts').values(attempt));
const selectAsked = prepared((sql, { rootId, parentId }: { rootId: string; parentId: string }) =>
  sql
    .selectFrom('turns')
    .select('id')
    .where('rootId', '=', rootId)
    .where('parentId', '=', parentId)
    .where('endedAt', 'is', null),
);

/** Records how a running turn's attempt ended, and ends whatever it had started. The turn's state is the caller's. */
export async function closeAttempt(
  tx: Tx,
  turn: Turn,
  outcome: AttemptOutcome,
  error: TurnError | null,
): Promise<void> {
  await insertAttempt(tx, {
    turnId: turn.id,
    number: turn.fence,
    outcome,
    harness: turn.harness,
    errorCode: error?.code ?? null,
    errorMessage: error?.message ?? null,
    startedAt: turn.claimedAt ?? tx.now,
    endedAt: tx.now,
  });

  await interruptToolCalls(tx, turn);
  if (outcome !== 'parked') {
    await withdrawApprovals(tx, { rootId: turn.rootId ?? turn.id, turnId: turn.rootId && turn.id });
  }

  const consultations = await selectAsked(tx, { rootId: turn.rootId ?? turn.id, parentId: turn.id });
  for (const { id } of consultations) await cancel(tx, id, SET_ASIDE[outcome] ?? CALLER_GONE);
}

/** Cancelling a turn that has ended changes nothing. Its node stops the harness when it hears. */
export async function cancel(tx: Tx, id: string, error = CANCELLED): Promise<Turn | undefined> {
  const turn = await lockTurn(tx, id);
  return turn?.endedAt === null ? endTurn(tx, turn, { state: 'cancelled', error }) : turn;
}

/** Gives a failed or cancelled turn a new set of attempts, last in its chat. */
export async function retry(tx: Tx, id: string): Promise<Turn | undefined> {
  const turn = await lockTurn(tx, id);
  if (!turn) return undefined;

  if (turn.lane === 'consultation') {
    throw new Fault(
      'conflict',
      'not_retryable',
      'A consultation cannot be retried alone. Retry the turn that asked.',
    );
  }
  if (turn.state !== 'failed' && turn.state !== 'cancelled') {
    const message = `This turn is ${turn.state}. Only a failed or cancelled turn can be retried.`;
    throw new Fault('conflict', 'not_retryable', message);
  }
  return requeue(tx, turn, {
    attempts: 0,
    isSuspect: 0,
    errorCode: null,
    errorMessage: null,
    partialText: null,
  });
}
