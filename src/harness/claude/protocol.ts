import * as z from 'zod';
import type { ToolImage } from '../contract.ts';
import type { WireMessage } from '../harness-process.ts';

// Only the fields that Retinue uses. Anything else, and any other type of message, is ignored.

const Input = z.record(z.string(), z.unknown());

export const ControlResponse = z.object({
  response: z.object({
    request_id: z.string(),
    error: z.string().optional(),
    response: z.unknown().optional(),
  }),
});

export const ControlRequest = z.object({
  request_id: z.string(),
  request: z.object({ subtype: z.string(), tool_name: z.string().default(''), input: Input.default({}) }),
});

export type ControlRequest = z.infer<typeof ControlRequest>;

export const ServersSet = z.object({ errors: z.record(z.string(), z.string()).default({}) });

const CallUsage = z.object({
  input_tokens: z.number().nullish(),
  cache_read_input_tokens: z.number().nullish(),
  cache_creation_input_tokens: z.number().nullish(),
  output_tokens: z.number().nullish(),
});
export type CallUsage = z.infer<typeof CallUsage>;

export const StreamEvent = z.object({
  event: z.object({
    message: z
      .object({ id: z.string(), model: z.string().optional(), usage: CallUsage.nullish() })
      .optional(),
    delta: z
      .object({
        text: z.string().optional(),
        thinking: z.string().optional(),
        partial_json: z.string().optional(),
      })
      .optional(),
    /** It comes once, as a call ends. */
    usage: CallUsage.nullish(),
  }),
});

export const Assistant = z.object({
  /** Set on a message that Claude Code wrote itself, to tell of a failure. */
  error: z.string().nullish(),
  api_error: z.string().nullish(),
  message: z.object({
    id: z.string(),
    model: z.string().optional(),
    content: z.array(
      z.object({
        type: z.string(),
        text: z.string().default(''),
        id: z.string().default(''),
        name: z.string().default(''),
        input: z.unknown().optional(),
      }),
    ),
  }),
});

const ToolResult = z.object({
  tool_use_id: z.string().default(''),
  content: z
    .union([z.string(), z.array(z.object({ type: z.string(), text: z.string().optional() }))])
    .default(''),
  is_error: z.boolean().default(false),
});

export const User = z.object({ message: z.object({ content: z.array(ToolResult).catch([]) }) });

/** `utilization` is a share of 1. */
const Window = z.object({ utilization: z.number().nullish(), resetsAt: z.number().nullish() });

export const RateLimitEvent = z.object({
  rate_limit_info: Window.extend({
    status: z.string(),
    rateLimitType: z.string().nullish(),
    isUsingOverage: z.boolean().catch(false),
    unifiedWindows: z.record(z.string(), Window.nullish()).catch({}),
  }),
});

const ByModel = z
  .record(
    z.string(),
    z.object({
      inputTokens: z.number(),
      outputTokens: z.number(),
      cacheReadInputTokens: z.number().default(0),
      cacheCreationInputTokens: z.number().default(0),
    }),
  )
  .default({});
export type ByModel = z.infer<typeof ByModel>;

export const UsageSoFar = z.object({
  session: z.object({ total_cost_usd: z.number(), model_usage: ByModel }),
});

export const Result = z.object({
  is_error: z.boolean(),
  result: z.string().default(''),
  errors: z.array(z.string()).default([]),
  stop_reason: z.string().nullish(),
  terminal_reason: z.string().nullish(),
  api_error_status: z.number().nullish(),
  /** This and `modelUsage` are running totals, subagents included. */
  total_cost_usd: z.number().default(0),
  modelUsage: ByModel,
});
export type Result = z.infer<typeof Result>;

export function userMessage(text: string, images: ToolImage[] = []): WireMessage {
  const shown = images.map(({ mediaType, data }) => ({
    type: 'image',
    source: { type: 'base64', media_type: mediaType, data },
  }));
  const content = shown.length === 0 ? text : [...shown, { type: 'text', text }];

  // `client_composed` keeps it text: `/clear` is no command, and `@path` attaches no file.
  return { type: 'user', message: { role: 'user', content }, client_composed: true };
}
