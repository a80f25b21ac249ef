import { randomUUID } from 'node:crypto';
import { messageOf } from '../../base/errors.ts';
import type { Action, OfferedTool, SessionSpec, TurnRequest } from '../contract.ts';
import { recordOf } from '../recorded-result.ts';

export interface Tool extends Omit<OfferedTool, 'call'> {
  /** Never rejects. */
  call(input: unknown, context: ToolContext): Promise<ToolResult>;
}

export type ToolResult = Awaited<ReturnType<OfferedTool['call']>>;

export type Output = string | Omit<ToolResult, 'isError'>;

export interface ToolContext {
  spec: SessionSpec;
  request: TurnRequest;
  /** A longer result is cut. */
  maxResultChars: number;
}

/** A tool that this driver runs itself, and so has to report. What `run` throws goes back to the model. */
export function reportedTool(
  definition: Omit<Tool, 'call'>,
  run: (input: unknown, context: ToolContext) => Promise<Output>,
): Tool {
  return {
    ...definition,
    async call(input, context) {
      // Some servers number their calls from zero in every step.
      const id = randomUUID();
      context.request.emit({ type: 'tool-start', id, name: definition.name, input });

      const result = await run(input, context).then(
        (output) => ({ ...(typeof output === 'string' ? { text: output } : output), isError: false }),
        (error) => ({ text: messageOf(error), isError: true }),
      );
      context.request.emit({ type: 'tool-end', id, result: recordOf(result), isError: result.isError });
      return result;
    },
  };
}

export async function requireApproval({ request }: ToolContext, action: Action): Promise<void> {
  const decision = await request.approve(action);
  if (!decision.allowed) throw new Error(`Not allowed: ${decision.reason}`);
  request.signal.throwIfAborted();
}
