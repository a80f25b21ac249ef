import type { ThinkingLevel } from '../../book/definition.ts';
import type { HistoryMessage, TurnRequest } from '../contract.ts';
import type { Endpoint } from './endpoint.ts';
import type { Tool, ToolResult } from './tool.ts';

/** Asks for the next step, streaming its text, thinking and usage. Throws an `ApiError` if the API fails. */
export type AskModel = (call: ModelCall, turn: Pick<TurnRequest, 'emit' | 'signal'>) => Promise<Reply>;

export interface ModelCall extends Dialogue {
  endpoint: Endpoint;
  model: string;
  temperature: number | null;
  thinking: ThinkingLevel | null;
}

export interface Dialogue {
  instructions: string;
  history: HistoryMessage[];
  prompt: string;
  tools: Tool[];
  steps: Step[];
}

export interface Reply {
  text: string;
  calls: ToolCall[];
  /** In the API's own word. */
  stopReason: string | null | undefined;
  /** The model's thinking in the API's own form, where it wants that back along with the results. */
  verbatim?: unknown;
}

export interface ToolCall {
  id: string;
  name: string;
  /** JSON as the model wrote it, which may be broken. */
  input: string;
  /** Google's signature of the thinking behind the call, without which it refuses the result. */
  signature?: unknown;
}

/** A reply that called tools, and what they answered. */
export interface Step extends Pick<Reply, 'text' | 'verbatim'> {
  calls: (ToolCall & { result: ToolResult })[];
}

/** What an API said or did in place of answering. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly response: { status?: number; headers?: Record<string, unknown>; body?: unknown } = {},
  ) {
    super(message);
  }
}

/** `undefined` for anything that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
