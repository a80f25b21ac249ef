export interface ToolCall {
  tool: string;
  input: unknown;
  /** For the Responses API, whose tools come in groups. */
  namespace?: string;
}

export interface Speech {
  text: string;
  thinking?: string;
  /** In the dialect's own words, such as `refusal`. */
  stopReason?: string;
}

/** Server-sent events, each with its name where the protocol has names. */
export type Events = { type?: string; [field: string]: unknown }[];

/** How one vendor's API lists tools and streams an answer. */
export interface Dialect {
  path: RegExp;
  // biome-ignore lint/suspicious/noExplicitAny: a request's body is whatever the harness sent
  toolsOf(body: any): string[];
  stream(answer: Speech | ToolCall, id: string): Events;
  trailer?: string;
}

export const INPUT_TOKENS = 100;
export const OUTPUT_TOKENS = 10;

export const wordsOf = (text: string) => text.split(/(?<= )/).filter(Boolean);
