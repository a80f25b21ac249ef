import { MINUTE_MS } from '../../base/clock.ts';
import type { Failure } from '../../harness/contract.ts';
import type { Breakdown } from '../accounts/outages.ts';
import { scopeOf } from '../accounts/scope.ts';
import type { Reached } from '../spend/ceilings.ts';
import type { AttemptRow } from '../turns/attempts.ts';
import type { TurnError } from '../turns/turn.ts';
import type { Effect } from './ability.ts';
import type { Answer } from './answer.ts';
import { answerOf } from './answer.ts';
import type { Exchange } from './converse.ts';
import { SILENCE_MS } from './deadlines.ts';
import type { RunnerDeps } from './deps.ts';
import type { Interruption, LiveAttempt } from './live-attempt.ts';
import { patienceMs, unspentInOutages } from './patience.ts';
import { objectionTo } from './reply-format.ts';

/** What is to become of a turn, now that its attempt is over. */
export type Verdict =
  | { type: 'answer'; answer: Answer; effects: Effect[] }
  | {
      type: 'retry';
      error: TurnError;
      retryAt?: number;
      forgetsConversation?: boolean;
      breakdown?: Breakdown;
    }
  /** The same again, unspent, once the model may be back. */
  | { type: 'postpone'; error: TurnError; waitMs: number; breakdown?: Breakdown }
  /** The same again, unspent and at once, on the agent's next harness. */
  | { type: 'fall-back'; error: TurnError; breakdown: Breakdown }
  | { type: 'fail'; error: TurnError }
  /** The same again, unspent, in a new conversation. */
  | { type: 'afresh'; error: TurnError }
  | { type: 'hold'; account: string; model?: string; failure: Failure; foundBy: 'probe' | 'turn' }
  | { type: 'release'; outcome: 'stopped' | 'held' }
  /** Its chain waits until there is room under a ceiling. */
  | { type: 'cap'; reached: Reached }
  /** Someone else has decided already. */
  | { type: 'stale' };

export function errorOf({ kind, message }: Failure): TurnError {
  return { code: kind.replaceAll('-', '_'), message };
}

export function verdictOf(
  deps: RunnerDeps,
  attempt: LiveAttempt,
  { outcome, resumed }: Exchange,
  earlier: AttemptRow[],
): Verdict {
  // A reply that was complete as the server began to stop, or as it reached a ceiling, is kept.
  const reason: Interruption | undefined = attempt.signal.reason;
  if (reason && !((reason === 'shutdown' || reason === 'ceiling') && outcome.type === 'answered')) {
    return verdictOfStop(attempt);
  }

  // Once for free. After that the conversation is not what is wrong.
  const startOver = (error: TurnError): Verdict =>
    resumed && !earlier.some((row) => row.outcome === 'afresh')
      ? { type: 'afresh', error }
      : { type: 'retry', error, forgetsConversation: true };

  if (outcome.type === 'aborted') {
    return { type: 'retry', error: { code: 'crash', message: 'The harness gave up the turn.' } };
  }
  if (outcome.type === 'answered') {
    const answer = answerOf(attempt, outcome.caveat);
    if (answer) return objectionTo(answer, attempt.turn) ?? { type: 'answer', answer, effects: [] };
    return startOver({
      code: 'empty_reply',
      message: 'The harness gave an empty reply. Check that it works, with "retinue doctor".',
    });
  }

  const failure = { ...outcome.failure, message: attempt.redactor.error(outcome.failure.message) };
  const hold: Verdict = { type: 'hold', ...scopeOf(attempt.target, failure), failure, foundBy: 'turn' };
  switch (failure.kind) {
    case 'not-installed':
    case 'not-signed-in':
    case 'usage-limit':
      return hold;
    case 'context-overflow':
    case 'conversation-lost':
      return startOver(errorOf(failure));
    case 'misconfigured':
      return failure.isOfModel ? hold : { type: 'fail', error: errorOf(failure) };
    case 'refusal':
      return { type: 'fail', error: errorOf(failure) };
    case 'rate-limit':
    case 'unreachable':
      return ofOutage(deps, attempt, failure, earlier);
    case 'crash':
    case 'silence':
      return { type: 'retry', error: errorOf(failure), retryAt: failure.retryAt };
  }
}

function ofOutage(
  { db, gate, harnesses }: RunnerDeps,
  attempt: LiveAttempt,
  failure: Failure,
  earlier: AttemptRow[],
): Verdict {
  const { target, agent, turn } = attempt;
  const { message, retryAt } = failure;
  const found = { error: errorOf(failure), breakdown: { target, message, retryAt } };

  // Each fallback is free once a turn. Models that are slow to fail could otherwise pass it back and forth for ever.
  const isFree = unspentInOutages(earlier) < harnesses.lineupOf(agent.definition).length - 1;
  if (isFree && gate.fallbacksFor(target, agent, turn.askedModel).length > 0) {
    return { type: 'fall-back', ...found };
  }

  const waitMs = patienceMs(attempt, failure, earlier, db.now());
  return waitMs === undefined ? { type: 'retry', retryAt, ...found } : { type: 'postpone', waitMs, ...found };
}

/** For an attempt that was interrupted. */
export function verdictOfStop({ signal, timeoutMs, spendWatch: { reached } }: LiveAttempt): Verdict {
  const reason: Interruption = signal.reason;

  switch (reason) {
    case 'shutdown':
      return { type: 'release', outcome: 'stopped' };
    case 'timeout': {
      const limit = timeoutMs < MINUTE_MS ? `${timeoutMs / 1000} s` : `${timeoutMs / MINUTE_MS} min`;
      const message = `It was stopped at its time limit of ${limit}. Ask for less at once, or raise TIMEOUT in the book.`;
      return { type: 'fail', error: { code: 'timeout', message } };
    }
    case 'silence': {
      const message = `The harness was silent for ${SILENCE_MS / MINUTE_MS} minutes, and was stopped. Its model may be overloaded or stuck. Retry later, or have the book name another model.`;
      return { type: 'retry', error: { code: 'silence', message } };
    }
    case 'too-long': {
      const message =
        'The reply passed the limit of 4 MiB, and was stopped. Have long output written to a file.';
      return { type: 'fail', error: { code: 'reply_too_large', message } };
    }
    case 'ceiling':
      return reached ? { type: 'cap', reached } : { type: 'stale' };
    case 'stale':
    case 'over':
      return { type: 'stale' };
  }
}
