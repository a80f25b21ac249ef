import { paragraphs } from '../../base/text.ts';
import { capabilitiesOf } from '../../harness/capabilities.ts';
import type { Outcome, TurnRequest } from '../../harness/contract.ts';
import type { Conversation } from '../chats/conversations.ts';
import type { AttemptRow } from '../turns/attempts.ts';
import type { History } from '../turns/history.ts';
import { readHistory } from '../turns/history.ts';
import type { Preparation } from './ability.ts';
import { contextOf } from './context.ts';
import type { RunnerDeps } from './deps.ts';
import { earlierCallsOf } from './earlier-calls.ts';
import { instructionsOf } from './instructions.ts';
import type { LiveAttempt } from './live-attempt.ts';
import { withoutQuietRepeats } from './quiet.ts';
import { formatOf } from './reply-format.ts';
import { conversationToResume } from './resume.ts';
import { specOf } from './session-spec.ts';
import { showFiles } from './show-files.ts';
import { LiveSteering } from './steering.ts';
import { historyTokens } from './window.ts';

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
  const { turn, agent, chat, target, progress, windowTokens } = attempt;
  const driver = await deps.harnesses.driver(target.name);

  const additions = await Promise.all(
    deps.abilities.map((ability) => ability.instructions?.(agent, windowTokens)),
  );
  const instructions = instructionsOf(agent.definition, [
    ...preparations.map((it) => it.instructions),
    ...additions,
    chat.instructions,
  ]);
  const resumed = await conversationToResume(db, driver, attempt, earlier);

  const calls = await earlierCallsOf(db, attempt, driver);
  const text = preparations.find((it) => it.text)?.text ?? attempt.text;
  const situation = await contextOf(db, attempt, earlier, calls);
  const prepared = paragraphs(...preparations.map(({ context }) => context));

  // The conversation of a plan's or a webhook's turn was given its reports when it began.
  const after = resumed && turn.thread ? turn.position : (resumed?.seenPosition ?? 0);
  const range = { chatId: chat.id, thread: turn.thread, after, before: turn.position };
  const history =
    turn.history === 'none'
      ? { messages: [] }
      : await readHistory(db, {
          ...range,
          maxTokens: historyTokens(driver, attempt, earlier, [instructions, situation, prepared, text]),
          isResent: capabilitiesOf(target).isBareModel,
        });

  const showing = { dataDir: deps.dataDir, attempt, earlier, windowTokens };

  const steering = new LiveSteering(deps, showing);
  const request: TurnRequest = {
    text,
    ...(await showFiles(showing, attempt.assignment.files, withoutQuietRepeats(history.messages))),
    context: paragraphs(situation, tellOfLosses(attempt, history, preparations), prepared),
    finishedCalls: calls.finished,
    format: formatOf(turn, earlier),
    maxTokens: windowTokens,
    conversationId: resumed?.id ?? null,
    env: Object.assign({}, ...preparations.map(({ env }) => env)),
    tools: attempt.tools,
    steering,
    emit: attempt.emit,
    approve: attempt.approve,
    mayCallModel: attempt.mayCallModel,
    signal: AbortSignal.any([attempt.signal, attempt.modelCalls.inVain]),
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
    (token) => {
      const spec = specOf(deps, attempt, instructions, token);
      return { session: driver.open(spec), gateway: spec.gateway };
    },
  );

  let outcome: Outcome = { type: 'aborted' };
  try {
    if (!attempt.signal.aborted) outcome = await seat.session.run(request);
    return { outcome: attempt.modelCalls.explain(outcome), resumed };
  } finally {
    steering.close();
    const isWorthKeeping =
      !turn.thread && outcome.type === 'answered' && !attempt.signal.aborted && seat.session.isWarm;
    if (isWorthKeeping) {
      sessions.keep(chat, seat, keyAt(progress.conversationId ?? request.conversationId, turn.position));
    } else await sessions.close(seat);
  }
}

/** Tells the chat, once, what no longer fits. Returns what to tell the agent. */
function tellOfLosses(
  { turn, progress, capabilities }: LiveAttempt,
  { shortenedAt, droppedAt, hasStopped }: History,
  preparations: Preparation[],
): string {
  const remedy = capabilities.hasTools && preparations.find((it) => it.forLostHistory)?.forLostHistory;

  if (turn.source === 'person' && shortenedAt !== undefined) {
    const notice =
      "A long message in this chat does not fit the model's window, so the agent now sees only its beginning and end. Attach it as a file, and the agent can read all of it.";
    progress.warn(notice, shortenedAt);
  }
  if (turn.source === 'person' && droppedAt !== undefined) {
    const advice = remedy
      ? 'It can search them, but repeat any instruction from there that still matters.'
      : 'Repeat anything from there that still matters.';
    const notice = `This chat has outgrown the model's window, so the agent no longer sees its earliest messages. ${advice}`;
    progress.warn(notice, droppedAt);
  }

  return paragraphs(
    hasStopped &&
      'An earlier message that has no reply was stopped part-way. Do not take it up again unless you are asked to.',
    shortenedAt !== undefined &&
      'The middle of a long earlier message is left out, where marked. Say so if you need it.',
    droppedAt !== undefined &&
      `The earliest messages of this chat are left out. ${remedy || 'Say so if you need them.'}`,
  );
}
