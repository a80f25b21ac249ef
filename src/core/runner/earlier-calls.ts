import type { Reader } from '../../db/tables.ts';
import { capabilitiesOf } from '../../harness/capabilities.ts';
import type { Driver, FinishedCall } from '../../harness/contract.ts';
import { type ToolCall, toolCallsOf } from '../chats/tool-calls.ts';
import { isSetAside } from '../turns/end.ts';
import { consultationsIn } from '../turns/queries.ts';
import type { Turn } from '../turns/turn.ts';
import type { LiveAttempt } from './live-attempt.ts';
import { textOf } from './toolbox.ts';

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
  const setAside = turn.rootId ? setAsideBefore(turn, await consultationsIn(reader, turn.rootId)) : [];
  if (turn.fence === 1 && setAside.length === 0) return { finished: [], others: [] };

  const byTurn = await toolCallsOf(reader, [...setAside.map(({ id }) => id), turn.id]);
  const calls = [...byTurn.values()].flat();
  const offered = ownTools && capabilitiesOf(target).hasTools ? [...ownTools, ...tools] : [];
  const isFinished = ({ name, state }: ToolCall): boolean =>
    ['done', 'failed', 'denied'].includes(state) && offered.some((tool) => tool.name === name);

  const finished = calls.filter(isFinished).map(({ name, arguments: input, result, state }) => {
    const isError = state !== 'done';
    const retell = tools.find((tool) => tool.name === name)?.retell ?? textOf;
    return { name, input, isError, text: isError ? textOf(Object(result).error ?? result) : retell(result) };
  });
  return { finished, others: calls.filter((call) => !isFinished(call)) };
}

/** A consultation that was set aside with its chain is asked again as a new turn, which takes up its work. */
function setAsideBefore({ chatId, position }: Turn, consultations: Turn[]): Turn[] {
  const before = consultations
    .filter((other) => other.chatId === chatId && other.position < position)
    .sort((a, b) => a.position - b.position);
  return before.slice(before.findLastIndex((other) => !isSetAside(other)) + 1);
}
