import { paragraphs } from '../../base/text.ts';
import type { Conversation } from '../chats/conversations.ts';
import type { History } from '../chats/history.ts';
import { readHistory } from '../chats/history.ts';
import type { Outcome, TurnRequest } from '../../harness/contract.ts';
import type { Preparation } from './ability.ts';
import type { AttemptRow } from '../turns/end.ts';
import { contextOf } from './context.ts';
import type { RunnerDeps } from './deps.ts';
import { instructionsOf } from './instructions.ts';
import type { LiveAttempt } from './live-attempt.ts';
import { withoutQuietRepeats } from './quiet.ts';
import { conversationToResume } from './resume.ts';
import { specOf } from './session-spec.ts';
import { Unanswered } from './unanswered.ts';

const DEFAULT_CONTEXT_TOKENS = 128_000;

export interface Exchange {
  outcome: Outcome;
  /** The harness's conversation that the attempt continued, if any. */
  resumed: Conversation | undefined;
}

/** Puts the turn to its harness, in the chat's warm session if it can. */
export async function converse(
  deps: RunnerDeps,
  attempt: LiveAttempt,
  preparations: Preparation[],
  earlier: AttemptRow[],
): Promise<Exchange> {
  const { db, sessions } = deps;
  const { turn, agent, chat, target, progress } = attempt;
  const driver = await deps.harnesses.driver(target.name);

  const additions = await Promise.all(deps.abilities.map((ability) => ability.instructions?.(agent)));
  const instructions = instructionsOf(agent.definition, [...additions, chat.instructions]);
  const resumed = await conversationToResume(db, driver, attempt, earlier);

  const range = { chatId: chat.id, after: resumed?.seenPosition ?? 0, before: turn.position };
  const unanswered = new Unanswered(db);
  const history = await readHistory(db, {
    ...range,
    maxTokens: historyTokens(attempt, earlier),
    withhold: unanswered.withhold,
  });

  const request: TurnRequest = {
    text: attempt.text,
    context: paragraphs(
      await contextOf(db, attempt, earlier),
      unanswered.note,
      tellOfLosses(attempt, history),
      ...preparations.map(({ context }) => context),
    ),
    history: withoutQuietRepeats(history.messages),
    conversationId: resumed?.id ?? null,
    env: Object.assign({}, ...preparations.map(({ env }) => env)),
    tools: attempt.tools,
    emit: attempt.emit,
    approve: attempt.approve,
    signal: attempt.signal,
  };

  // With the conversation in the key, a process that missed a turn on another node is not used again.
  const keyAt = (conversationId: string | null, seenPosition: number): string =>
    JSON.stringify([
      specOf(deps, attempt, instructions, ''),
      attempt.tools,
      conversationId,
      conversationId && seenPosition,
    ]);
  const seat = await sessions.take(
    attempt,
    () => keyAt(request.conversationId, range.after),
    (token) => driver.open(specOf(deps, attempt, instructions, token)),
  );

  let outcome: Outcome = { type: 'aborted' };
  try {
    if (!attempt.signal.aborted) outcome = await seat.session.run(request);
    return { outcome, resumed };
  } finally {
    const isWorthKeeping = outcome.type === 'answered' && !attempt.signal.aborted && seat.session.isWarm;
    if (isWorthKeeping) {
      sessions.keep(chat, seat, keyAt(progress.conversationId ?? request.conversationId, turn.position));
    } else await sessions.close(seat);
  }
}

/** Tells the chat, once, what no longer fits. Returns what to tell the agent. */
function tellOfLosses({ turn, progress }: LiveAttempt, { shortenedAt, droppedAt }: History): string {
  if (turn.lane === 'person' && shortenedAt !== undefined) {
    const notice =
      "A long message in this chat does not fit the model's window, so the agent now sees only its beginning and end. Attach it as a file, and the agent can read all of it.";
    progress.warn(notice, shortenedAt);
  }
  if (turn.lane === 'person' && droppedAt !== undefined) {
    const notice =
      "This chat has outgrown the model's window, so the agent no longer sees its earliest messages. Repeat anything from there that still matters.";
    progress.warn(notice, droppedAt);
  }

  return paragraphs(
    shortenedAt !== undefined &&
      'The middle of a long earlier message is left out, where marked. Say so if you need it.',
    droppedAt !== undefined && 'The earliest messages of this chat are left out. Say so if you need them.',
  );
}

/** Half the model's context, and half again for each attempt that it proved too much for. */
function historyTokens({ target }: LiveAttempt, earlier: AttemptRow[]): number {
  const overflows = earlier.filter(
    ({ errorCode }) => errorCode === 'context_overflow' || errorCode === 'empty_reply',
  );
  return (target.model.contextTokens ?? DEFAULT_CONTEXT_TOKENS) / 2 ** (1 + overflows.length);
}
