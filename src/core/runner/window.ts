import { DEFAULT_CONTEXT_TOKENS, type Driver } from '../../harness/contract.ts';
import type { AttemptRow } from '../turns/attempts.ts';
import { estimateTokens } from '../turns/history.ts';
import type { LiveAttempt } from './live-attempt.ts';

/** For the earlier reports of a plan or a webhook, which each of its turns pays for. */
const REPORTS_TOKENS = 8000;

/** How many tokens of its model's window an attempt may fill. */
export async function windowOf(
  driver: Driver,
  { target, signal }: LiveAttempt,
  earlier: AttemptRow[],
): Promise<number> {
  const tokens = (await driver.windowOf?.(target, signal)) ?? target.model.contextTokens;
  return Math.floor((tokens ?? DEFAULT_CONTEXT_TOKENS) * shareOfWindow(earlier));
}

/**
 * Half of what the tools and these texts leave, so that the calls of the turn have the other half. A chat keeps its
 * last few messages even where they leave nothing.
 */
export function historyTokens(
  { ownTools = [] }: Driver,
  { turn, tools, capabilities, windowTokens }: LiveAttempt,
  earlier: AttemptRow[],
  texts: string[],
): number {
  const offered = capabilities.hasTools ? JSON.stringify([ownTools, tools]) : '';
  const taken = texts.reduce((sum, text) => sum + estimateTokens(text), estimateTokens(offered));

  const room = Math.max((windowTokens - taken) / 2, windowTokens / 8);
  return turn.thread ? Math.min(room, REPORTS_TOKENS * shareOfWindow(earlier)) : room;
}

/** It is halved for each attempt that proved too much for the model. */
function shareOfWindow(earlier: AttemptRow[]): number {
  const overflows = earlier.filter(
    ({ errorCode }) => errorCode === 'context_overflow' || errorCode === 'empty_reply',
  );
  return 1 / 2 ** overflows.length;
}
