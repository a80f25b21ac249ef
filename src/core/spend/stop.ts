import { Fault } from '../../base/errors.ts';
import { count } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import { alerted } from '../outbox/alert.ts';
import { attemptsOf } from '../turns/attempts.ts';
import { turnDeferred } from '../turns/claim.ts';
import { closeAttempt, endTurn } from '../turns/end.ts';
import { firstTurnOf, laterTurnsOf } from '../turns/task.ts';
import { advance, changeTurn, requeue } from '../turns/transition.ts';
import { isReport, isSequel, lockTurn, type Turn, updateTurn } from '../turns/turn.ts';
import { announce, announceShortfall, describeAmount } from './budget.ts';
import type { Reached } from './ceilings.ts';
import { excuseSpending } from './chain.ts';

/** A turn that has used up this many periods is more likely in a loop than at work. */
const MOST_STOPS = 5;

/**
 * Has the chain of a locked, running turn wait for room, with its attempt unspent and its consultations set aside.
 * `hasBegun` is false if the attempt was stopped before it called its model.
 */
export async function stopChain(tx: Tx, turn: Turn, reached: Reached, hasBegun: boolean): Promise<void> {
  const root = (turn.rootId && (await lockTurn(tx, turn.rootId))) || turn;
  const didWork = hasBegun || root !== turn;
  const isUntouched = !didWork && root.attempts === 1 && root.inputTokens === null;
  const { reason, until } = reached;
  const spent = describeSpent(root);

  if (didWork && until !== null && (await stopsOf(tx, root)) + 1 >= MOST_STOPS) {
    const message = `${reason} This turn has been stopped ${MOST_STOPS} times without finishing${spent}, so it will not go on by itself. Look at what it is doing before you retry it.`;
    return void (await endTurn(tx, root, { state: 'failed', error: { code: 'ceiling', message } }));
  }

  const waitMessage = [
    reason,
    spent && `This turn stopped${spent}, and its work is kept.`,
    until === null && 'It goes on when an admin lets it.',
  ]
    .filter(Boolean)
    .join(' ');

  await closeAttempt(tx, root, didWork ? 'capped' : 'held', null);
  const stopped = await changeTurn(tx, root, {
    state: 'queued',
    waitKind: 'budget',
    waitMessage,
    resumeAt: until,
    restingSince: tx.now,
    attempts: root.attempts - 1,
    leaseUntil: null,
    isAside: isReport(root) || isSequel(root) ? 1 : 0,
    startedAt: isUntouched ? null : root.startedAt,
  });
  if (isUntouched) await tx.fire(turnDeferred, stopped);
  await advance(tx, root);
  await tell(tx, await firstTurnOf(tx, root), reached, waitMessage);
}

/** The monthly ceilings are told of as they are reached, whether or not a turn then runs into one. */
async function tell(
  tx: Tx,
  { agentId, chatId }: Turn,
  { kind, reason }: Reached,
  text: string,
): Promise<void> {
  if (kind === 'budget') await announceShortfall(tx, agentId, { reason });
  if (kind === 'turn') {
    await tx.fire(alerted, {
      agentId,
      chatId,
      type: 'budget',
      what: 'has a turn that waits for an admin',
      text,
    });
  }
  if (kind === 'window') {
    const advice = 'Unattended work waits until then. To allow more, raise its share under Settings, Limits.';
    await announce(tx, agentId, { reason, advice, what: 'has left its subscription to people' });
  }
}

/** Those since it was last retried. */
async function stopsOf(tx: Tx, { id }: Turn): Promise<number> {
  const attempts = await attemptsOf(tx, id);
  return attempts
    .slice(attempts.findLastIndex(({ errorCode }) => errorCode === 'ceiling') + 1)
    .filter(({ outcome }) => outcome === 'capped').length;
}

function describeSpent({ costUsd, inputTokens, outputTokens, estimate }: Turn): string {
  const tokens = (inputTokens ?? 0) + (outputTokens ?? 0);
  if (!costUsd) return tokens > 0 ? ` after ${count(tokens, 'token')}` : '';

  const dollars = describeAmount(costUsd, 'dollars');
  if (estimate === 'unknown-price') {
    return ` after spending ${dollars}, counted at a high rate since its model's price is unknown`;
  }
  return ` after spending ${estimate ? 'an estimated ' : ''}${dollars}`;
}

/** Lets a turn that waits for room go on now, with the others of its task. Gives nothing if its chat was deleted. */
export async function letGoOn(tx: Tx, id: string): Promise<Turn | undefined> {
  const turn = await lockTurn(tx, id);
  if (!turn) return undefined;
  if (turn.waitKind !== 'budget') {
    const message = `This turn is ${turn.state}, and waits at no budget or ceiling. There is nothing to allow.`;
    throw new Fault('conflict', 'not_stopped', message);
  }

  const first = await firstTurnOf(tx, turn);
  await excuseSpending(tx, first.id);

  for (const { id: otherId } of [first, ...(await laterTurnsOf(tx, first.id))]) {
    const other = otherId !== id && (await lockTurn(tx, otherId));
    // One that has ended passes it on to its sequels.
    if (other) await (other.waitKind === 'budget' ? requeue : updateTurn)(tx, other, { isExcused: 1 });
  }
  return requeue(tx, turn, { isExcused: 1 });
}
