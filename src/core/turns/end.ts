import { Fault } from '../../base/errors.ts';
import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import { hook } from '../../db/signals.ts';
import { withdrawApprovals } from '../approvals/approval.ts';
import { interruptToolCalls } from '../chats/tool-calls.ts';
import { settleErrands } from '../errands/settle.ts';
import { bookUnreported } from '../spend/ledger.ts';
import type { AttemptOutcome } from './attempts.ts';
import { insertAttempt } from './attempts.ts';
import type { Ending } from './outcome.ts';
import { postOutcome } from './outcome.ts';
import { answerSeen, forgetSeen } from './steering.ts';
import { advance, changeTurn, requeue } from './transition.ts';
import { isForTeammate, lockTurn, NO_WAIT, type Turn, type TurnError } from './turn.ts';

/** A turn was answered, failed or cancelled. `reply` is the answer's text, unless the turn that it steered gave that. */
export const turnEnded = hook<{ turn: Turn; reply: string | null }>('turn-ended');

/** An attempt that ended so, and reported no usage, is taken to have called no model. */
const UNBOOKED: AttemptOutcome[] = ['held', 'stopped', 'afresh'];

const CANCELLED: TurnError = { code: 'cancelled', message: 'The turn was cancelled.' };
/** Why consultations are cancelled when their caller's attempt is only set aside. They cost their chain nothing. */
const SET_ASIDE: Partial<Record<AttemptOutcome, TurnError>> = {
  parked: { code: 'parked', message: 'Its chain was parked to wait for an approval.' },
  capped: { code: 'parked', message: 'Its chain was stopped at a ceiling on spending.' },
  stopped: { code: 'stopped', message: 'The server was stopped, and its caller will ask again.' },
};
const CALLER_GONE: TurnError = { code: 'caller_gone', message: 'The turn that asked is no longer waiting.' };

/** Whether a consultation was dropped for an approval, a ceiling or a restart, and has to be asked again. */
export function isSetAside({ errorCode }: Pick<Turn, 'errorCode'>): boolean {
  return errorCode === 'parked' || errorCode === 'stopped';
}

/** Ends a locked turn for good, posts its outcome, and lets the next of its thread go. */
export async function endTurn(tx: Tx, turn: Turn, ending: Ending): Promise<Turn> {
  const error = ending.state === 'answered' ? null : ending.error;
  const outcome = error?.code === 'parked' || error?.code === 'stopped' ? error.code : ending.state;
  if (turn.state === 'running') await closeAttempt(tx, turn, outcome, error);
  if (turn.state === 'waiting') await withdrawApprovals(tx, { rootId: turn.id });

  const ended = await changeTurn(tx, turn, {
    ...(await postOutcome(tx, turn, ending)),
    state: ending.state,
    endedAt: tx.now,
    errorCode: error?.code ?? null,
    errorMessage: error?.message ?? null,
    ...NO_WAIT,
    readyAt: null,
    resumeAt: null,
    leaseUntil: null,
    ...(ending.state === 'answered' && {
      partialText: null,
      isQuiet: ending.isQuiet ? 1 : 0,
      caveat: ending.caveat,
    }),
  });
  const steered = ending.state === 'answered' && ending.wasSteered ? await answerSeen(tx, ended) : [];
  await advance(tx, turn);
  await tx.fire(turnEnded, { turn: ended, reply: ending.state === 'answered' ? ending.reply : null });
  for (const other of steered) await tx.fire(turnEnded, { turn: other, reply: null });
  for (const id of await settleErrands(tx, ended, ending)) await cancel(tx, id, error ?? CANCELLED);
  return ended;
}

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

  if (!UNBOOKED.includes(outcome)) await bookUnreported(tx, turn);
  // An answer has settled both of these.
  if (outcome !== 'answered') {
    await interruptToolCalls(tx, turn);
    await forgetSeen(tx, turn);
  }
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

/** Cancels a turn and all that came of it. What it handed over or asked is stopped even if the turn has ended. */
export async function stopWork(tx: Tx, id: string, error = CANCELLED): Promise<Turn | undefined> {
  const turn = await lockTurn(tx, id);
  if (!turn) return undefined;

  const ending = { state: 'cancelled', error } as const;
  if (turn.endedAt === null) return endTurn(tx, turn, ending);

  for (const later of await settleErrands(tx, turn, ending)) await cancel(tx, later, error);
  return turn;
}

/** Gives a failed or cancelled turn a new set of attempts, last in its chat. */
export async function retry(tx: Tx, id: string): Promise<Turn | undefined> {
  const turn = await lockTurn(tx, id);
  if (!turn) return undefined;

  if (isForTeammate(turn)) {
    throw new Fault(
      'conflict',
      'not_retryable',
      turn.isDelegated
        ? 'Work that was handed over cannot be retried alone. Ask the agent to hand it over again.'
        : 'A consultation cannot be retried alone. Retry the turn that asked.',
    );
  }
  if (turn.state !== 'failed' && turn.state !== 'cancelled') {
    const message = `This turn is ${turn.state}. Only a failed or cancelled turn can be retried.`;
    throw new Fault('conflict', 'not_retryable', message);
  }
  return requeue(tx, turn, {
    attempts: 0,
    isSuspect: 0,
    seenBy: null,
    replyEventId: null,
    errorCode: null,
    errorMessage: null,
    partialText: null,
  });
}
