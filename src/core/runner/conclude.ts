import { Fault, messageOf } from '../../base/errors.ts';
import type { Tx } from '../../db/database.ts';
import { isOutage } from '../../db/outage.ts';
import { forgetConversation, forgetConversationsPast, saveConversation } from '../chats/conversations.ts';
import { postNotice } from '../chats/messages.ts';
import { interruptToolCalls, toolCallsOf } from '../chats/tool-calls.ts';
import { stopChain } from '../spend/stop.ts';
import { endTurn } from '../turns/end.ts';
import { isCurrent } from '../turns/fence.ts';
import { failAttempt, holdSpent, postpone, release } from '../turns/release.ts';
import { announceTurn } from '../turns/transition.ts';
import { lockTurn, type Turn, updateTurn } from '../turns/turn.ts';
import type { Exchange } from './converse.ts';
import type { RunnerDeps } from './deps.ts';
import type { LiveAttempt } from './live-attempt.ts';
import { conversationKeyOf } from './resume.ts';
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

  const locked = await lockTurn(tx, claimed.id);
  const booked = attempt ? await attempt.progress.bookRest(tx, locked) : locked;
  if (!isCurrent(booked, claimed)) return settleStale(tx, conclusion, booked);

  let turn: Turn = booked;

  if (attempt) await attempt.progress.saveRest(tx, turn);
  const { maxAttempts } = deps.settings.current;
  const conversation = attempt && conversationKeyOf(attempt);
  if (attempt) turn = await recordAnswerer(tx, turn, attempt, verdict.type === 'answer');
  if ('breakdown' in verdict && verdict.breakdown) await deps.outages.record(tx, turn, verdict.breakdown);

  switch (verdict.type) {
    case 'answer':
      if (!attempt) throw new Error('An answer needs an attempt.');
      await deps.holds.forgetExpired(tx, attempt.target);
      await deps.outages.end(tx, attempt.target);
      if (turn.thread) await forgetConversationsPast(tx, turn.chatId, turn.position);
      else await rememberConversation(tx, conclusion, turn.position);
      if (turn.thread && turn.fence > 1) await forgetConversation(tx, conversationKeyOf(attempt));
      return answer(tx, turn, attempt, verdict, isLenient);

    case 'retry':
      if (conversation && verdict.forgetsConversation) await forgetConversation(tx, conversation);
      return failAttempt(tx, turn, verdict.error, { maxAttempts, retryAt: verdict.retryAt });

    case 'postpone':
      return postpone(tx, turn, verdict.error, verdict.waitMs);

    case 'fall-back':
      await postNotice(tx, turn, `The model is unavailable, so a fallback answers. ${verdict.error.message}`);
      return release(tx, turn, 'held', verdict.error);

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
      if (!attempt?.progress.hasOutput) return release(tx, turn, 'held', errorOf(verdict.failure));
      await rememberConversation(tx, conclusion);
      return holdSpent(tx, turn, errorOf(verdict.failure), maxAttempts);

    case 'cap':
      await rememberConversation(tx, conclusion);
      return stopChain(tx, turn, verdict.reached, !!attempt?.progress.hasOutput);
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
  const changes = {
    harness: target.name,
    model: (isAnswered && progress.model) || target.model.name,
    bookVersion: agent.version,
    partialText,
  };
  return updateTurn(tx, turn, changes);
}

async function answer(
  tx: Tx,
  turn: Turn,
  attempt: LiveAttempt,
  { answer: { text, isQuiet, caveat, files }, effects }: Extract<Verdict, { type: 'answer' }>,
  isLenient: boolean,
): Promise<void> {
  const { progress, wasSteered } = attempt;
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

  const notices = caveat ? [caveat, ...refusals] : refusals;
  await endTurn(tx, turn, {
    state: 'answered',
    reply: text,
    files,
    toolCalls,
    notices,
    isQuiet,
    caveat,
    wasSteered,
  });
}

/** Short of an answer, the harness may not have stored the message, and will be given it again. */
async function rememberConversation(
  tx: Tx,
  { attempt, resumed }: Conclusion,
  seenPosition = resumed?.seenPosition ?? 0,
): Promise<void> {
  const id = attempt?.progress.conversationId ?? resumed?.id;
  if (!attempt || !id) return;

  await saveConversation(tx, { ...conversationKeyOf(attempt), id, seenPosition });
}

/**
 * An attempt that was cancelled, parked or capped, and has no successor, may still record what it had said.
 * One that was taken over adds nothing but to the ledger.
 */
async function settleStale(tx: Tx, conclusion: Conclusion, turn: Turn | undefined): Promise<void> {
  const { claimed, attempt } = conclusion;
  if (!attempt || turn?.fence !== claimed.fence) return;
  if (turn.state !== 'cancelled' && turn.state !== 'waiting' && turn.waitKind !== 'budget') return;

  await rememberConversation(tx, conclusion);
  await announceTurn(tx, await recordAnswerer(tx, turn, attempt, false));
}
