import type { Reader } from '../../db/tables.ts';
import { capabilitiesOf } from '../../harness/capabilities.ts';
import type { Driver, FinishedCall } from '../../harness/contract.ts';
import { type ToolCall, toolCallsOf } from '../chats/tool-calls.ts';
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
  { turn, target, tools }: LiveAttempt,
  { ownTools }: Driver,
): Promise<EarlierCalls> {
  if (turn.fence === 1) return { finished: [], others: [] };

  const calls = (await toolCallsOf(reader, [turn.id])).get(turn.id) ?? [];
  const offered = ownTools && capabilitiesOf(target).hasTools ? [...ownTools, ...tools] : [];
  const isFinished = ({ name, state }: ToolCall): boolean =>
    (state === 'done' || state === 'failed') && offered.some((tool) => tool.name === name);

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
