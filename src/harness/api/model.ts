import type { ThinkingLevel } from '../../book/definition.ts';
import type { HistoryMessage, TurnRequest } from '../contract.ts';
import type { Link } from './http.ts';
import type { Tool, ToolResult } from './tool.ts';

/** Asks for the next step, streaming its text, thinking and usage. Throws an `ApiError` if the API fails. */
export type AskModel = (call: ModelCall, turn: Pick<TurnRequest, 'emit' | 'signal'>) => Promise<Reply>;

export interface ModelCall extends Dialogue, Link, Settings {
  model: string;
  windowTokens: number;
}

/** What a call asks for that a model may refuse. */
export interface Settings {
  temperature: number | null;
  thinking: ThinkingLevel | null;
  /** OpenAI shows summaries of thinking only to organisations that it has verified. */
  wantsSummary: boolean;
  /** When a step goes back with `reasoning_content`, which some servers demand and others refuse. */
  echoesReasoning: 'if-given' | 'always' | 'never';
}

export interface Dialogue {
  instructions: string;
  /** The user's and the agent's by turns. The first is the user's, and so is the last, which is to be answered. */
  messages: Message[];
  tools: Tool[];
  steps: Step[];
  format?: TurnRequest['format'];
}

export type Message = Omit<HistoryMessage, 'files'>;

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
  /** What the person wrote meanwhile. */
  steer?: Message;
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

/** Several APIs count thinking in the total alone, though it is billed as output. */
export function outputTokensOf(input: number, output: number, total: unknown): number {
  return typeof total === 'number' && input > 0 ? Math.max(output, total - input) : output;
}
