import { Fault, messageOf } from '../../base/errors.ts';
import { forgetConversation, saveConversation } from '../chats/conversations.ts';
import { addMessage, postNotice } from '../chats/messages.ts';
import { interruptToolCalls, toolCallsOf } from '../chats/tool-calls.ts';
import type { Tx } from '../../db/database.ts';
import { isOutage } from '../../db/outage.ts';
import { accountOf } from '../../harness/harnesses.ts';
import { endTurn } from '../turns/end.ts';
import { fence, StaleAttempt } from '../turns/fence.ts';
import { announceOutage } from '../accounts/outages.ts';
import { failAttempt, postpone, release } from '../turns/release.ts';
import { announceTurn } from '../turns/transition.ts';
import { lockTurn, type Turn, updateTurn } from '../turns/turn.ts';
import type { Exchange } from './converse.ts';
import type { RunnerDeps } from './deps.ts';
import type { LiveAttempt } from './live-attempt.ts';
import { errorOf, type Verdict } from './verdict.ts';

export interface Conclusion {
  claimed: Turn;
  verdict: Verdict;
  /** Unset if the attempt ended before its launch. */
  attempt?: LiveAttempt;
  resumed?: Exchange['resumed'];
}

/**
 * Writes how an attempt ended, all in one transaction. With `isLenient`, an effect that fails for any reason but an
 * outage is dropped with a notice, where otherwise only a refusal is.
 */
export async function conclude(
  tx: Tx,
  deps: RunnerDeps,
  conclusion: Conclusion,
  isLenient: boolean,
): Promise<void> {
  const { claimed, verdict, attempt } = conclusion;

  let turn: Turn;
  try {
    turn = await fence(tx, claimed);
  } catch (error) {
    if (error instanceof StaleAttempt) return settleStale(tx, conclusion);
    throw error;
  }

  if (attempt) turn = await attempt.progress.saveRest(tx, turn);
  const { maxAttempts } = deps.settings.current;
  const conversation = attempt && { chatId: turn.chatId, account: accountOf(attempt.target) };
  if (attempt) turn = await recordAnswerer(tx, turn, attempt, verdict.type === 'answer');

  switch (verdict.type) {
    case 'answer':
      if (!attempt) throw new Error('An answer needs an attempt.');
      await deps.holds.forgetExpired(tx, accountOf(attempt.target));
      await rememberConversation(tx, conclusion, turn.position);
      return answer(tx, turn, attempt, verdict, isLenient);

    case 'retry':
      if (conversation && verdict.forgetsConversation) await forgetConversation(tx, conversation);
      return failAttempt(tx, turn, verdict.error, { maxAttempts, retryAt: verdict.retryAt });

    case 'postpone':
      if (verdict.isLasting) await announceOutage(tx, turn, verdict.error.message);
      return postpone(tx, turn, verdict.error, verdict.waitMs);

    case 'fail':
      return void (await endTurn(tx, turn, { state: 'failed', error: verdict.error }));

    case 'afresh':
      if (conversation) await forgetConversation(tx, conversation);
      await postNotice(
        tx,
        turn,
        `The harness could not continue its conversation, so it starts afresh from this chat's history. ${verdict.error.message}`,
      );
      return release(tx, turn, 'afresh', verdict.error);

    case 'hold':
      await deps.holds.place(tx, { ...verdict, turn });
      return release(tx, turn, 'held', errorOf(verdict.failure));

    case 'release':
    case 'stale':
      await rememberConversation(tx, conclusion);
      return release(tx, turn, verdict.type === 'release' ? verdict.outcome : 'stopped');
  }
}

function recordAnswerer(
  tx: Tx,
  turn: Turn,
  { target, agent, progress }: LiveAttempt,
  isAnswered: boolean,
): Promise<Turn> {
  const partialText = isAnswered ? null : progress.reply.text || null;
  const changes = { harness: target.name, model: target.model.name, bookVersion: agent.version, partialText };
  return updateTurn(tx, turn, changes);
}

async function answer(
  tx: Tx,
  turn: Turn,
  attempt: LiveAttempt,
  { answer: { text, isQuiet, caveat }, effects }: Extract<Verdict, { type: 'answer' }>,
  isLenient: boolean,
): Promise<void> {
  const { progress } = attempt;
  const refusals: string[] = [];

  for (const effect of effects) {
    try {
      await tx.savepoint(() => effect(tx, turn));
    } catch (error) {
      if (!(error instanceof Fault) && (!isLenient || isOutage(error))) throw error;
      refusals.push(messageOf(error));
    }
  }

  // The message carries its calls as they ended.
  const mayHaveCalls = progress.hasCalledTools || effects.length > 0 || turn.fence > 1;
  if (mayHaveCalls) await interruptToolCalls(tx, turn);
  const toolCalls = mayHaveCalls ? (await toolCallsOf(tx, [turn.id])).get(turn.id) : [];

  const { chatId, id: turnId, position } = turn;
  await addMessage(tx, { chatId, turnId, position, role: 'agent', text, toolCalls });
  for (const notice of caveat ? [caveat, ...refusals] : refusals) await postNotice(tx, turn, notice);

  await endTurn(tx, turn, { state: 'answered', reply: text, isQuiet, caveat });
}

/** Short of an answer, the harness may not have stored the message, and will be given it again. */
async function rememberConversation(
  tx: Tx,
  { attempt, resumed }: Conclusion,
  seenPosition = resumed?.seenPosition ?? 0,
): Promise<void> {
  const id = attempt?.progress.conversationId ?? resumed?.id;
  if (attempt && id) {
    await saveConversation(tx, {
      chatId: attempt.chat.id,
      account: accountOf(attempt.target),
      id,
      seenPosition,
    });
  }
}

/**
 * An attempt that was cancelled or parked, and has no successor, may still record what it had said and spent.
 * One that was taken over writes nothing.
 */
async function settleStale(tx: Tx, conclusion: Conclusion): Promise<void> {
  const { claimed, attempt } = conclusion;
  const turn = await lockTurn(tx, claimed.id);
  if (!attempt || turn?.fence !== claimed.fence || (turn.state !== 'cancelled' && turn.state !== 'waiting')) {
    return;
  }

  await rememberConversation(tx, conclusion);
  await announceTurn(
    tx,
    await recordAnswerer(tx, await attempt.progress.saveUsage(tx, turn), attempt, false),
  );
}
