import type { Reader } from '../../db/tables.ts';
import { capabilitiesOf } from '../../harness/capabilities.ts';
import type { FinishedCall } from '../../harness/contract.ts';
import { type ToolCall, toolCallsOf } from '../chats/tool-calls.ts';
import type { AttemptRow } from '../turns/attempts.ts';
import type { LiveAttempt } from './live-attempt.ts';

/** The tool calls of a turn's earlier attempts. */
export interface EarlierCalls {
  /** Those that a bare model is given back as its own steps, so that it does not pay for them again. */
  finished: FinishedCall[];
  /** Those that can only be told of: they were cut short, or another harness made them with tools of its own. */
  others: ToolCall[];
}

export async function earlierCallsOf(
  reader: Reader,
  { turn, target }: LiveAttempt,
  earlier: AttemptRow[],
): Promise<EarlierCalls> {
  if (earlier.length === 0) return { finished: [], others: [] };

  const calls = (await toolCallsOf(reader, [turn.id])).get(turn.id) ?? [];
  const { isBareModel, hasTools } = capabilitiesOf(target);
  const own = isBareModel && hasTools ? earlier.filter(({ harness }) => harness === target.name) : [];

  // A call's id begins with the number of its attempt.
  const isFinished = ({ id, state }: ToolCall): boolean =>
    (state === 'done' || state === 'failed') && own.some(({ number }) => id.startsWith(`${number}-`));

  return {
    finished: calls.filter(isFinished).map(({ name, arguments: input, result, state }) => ({
      name,
      input,
      text: typeof result === 'string' ? result : JSON.stringify(result),
      isError: state === 'failed',
    })),
    others: calls.filter((call) => !isFinished(call)),
  };
}
