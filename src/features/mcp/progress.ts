import type { ServerContext } from '@modelcontextprotocol/server';
import { type CancelTimer, type Clock, SECOND_MS } from '../../base/clock.ts';
import type { ToolCall } from '../../core/chats/tool-calls.ts';
import type { TurnView } from '../../core/turns/turn.ts';

/** Well under the minute after which most clients give up on a silent call. */
const REPEAT_MS = 15 * SECOND_MS;

interface Reporter {
  onTurn(turn: TurnView): void;
  onTool(call: ToolCall): void;
  stop(): void;
}

/** Tells a client that asked for progress what the turn is doing or waiting for. */
export function reportProgress(
  { clock }: { clock: Clock },
  { mcpReq }: ServerContext,
  agentName: string,
): Reporter {
  const progressToken = mcpReq._meta?.progressToken;
  const working = `${agentName} is working.`;
  let progress = 0;
  let cancelTimer: CancelTimer | undefined;

  const report = (message: string): void => {
    if (progressToken === undefined) return;

    cancelTimer?.();
    cancelTimer = clock.after(REPEAT_MS, () => report(message));
    const params = { progressToken, progress: ++progress, message };
    // It fails only once the client is gone, which ends the call too.
    mcpReq.notify({ method: 'notifications/progress', params }).catch(() => {});
  };

  return {
    onTurn: ({ endedAt, waitingFor }) => endedAt === null && report(waitingFor?.message ?? working),
    onTool: ({ name, state }) => report(state === 'running' ? `${agentName} is using ${name}.` : working),
    stop: () => cancelTimer?.(),
  };
}
