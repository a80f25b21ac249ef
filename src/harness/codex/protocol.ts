import * as z from 'zod';
import type { ToolImage } from '../contract.ts';
import { dataUrlOf } from '../prompt.ts';

// Only the fields that Retinue uses. `codex app-server generate-ts` prints the whole protocol.

export const AuthStatus = z.object({
  authMethod: z.string().nullish(),
  requiresOpenaiAuth: z.boolean().nullish(),
});
export type AuthStatus = z.infer<typeof AuthStatus>;

const Provider = z.looseObject({
  base_url: z.string().optional(),
  env_key: z.string().optional(),
  experimental_bearer_token: z.string().optional(),
  http_headers: z.record(z.string(), z.string()).optional(),
});

export const ConfigRead = z.object({
  config: z.object({
    model: z.string().optional(),
    model_provider: z.string().optional(),
    model_providers: z.record(z.string(), Provider).optional(),
    openai_base_url: z.string().optional(),
    chatgpt_base_url: z.string().optional(),
  }),
});
export type Routing = z.infer<typeof ConfigRead>['config'];

export const ModelList = z.object({
  data: z.array(
    z.object({
      model: z.string(),
      isDefault: z.boolean(),
      supportedReasoningEfforts: z.array(z.object({ reasoningEffort: z.string() })),
    }),
  ),
});

export const ThreadOpened = z.object({ thread: z.object({ id: z.string() }), model: z.string().nullish() });

export const OfThread = z.object({ threadId: z.string().nullish() });

export const Delta = z.object({ itemId: z.string(), delta: z.string() });

const Change = z.object({
  path: z.string(),
  kind: z.object({ type: z.string(), move_path: z.string().nullish() }),
  diff: z.string(),
});
export type Change = z.infer<typeof Change>;

const Item = z.object({
  type: z.string(),
  id: z.string(),
  /** On a user's message, the id that we gave it. */
  clientId: z.string().nullish(),
  status: z.string().nullish(),
  text: z.string().nullish(),
  command: z.string().nullish(),
  aggregatedOutput: z.string().nullish(),
  changes: z.array(Change).nullish(),
  server: z.string().nullish(),
  tool: z.string().nullish(),
  arguments: z.unknown().optional(),
  result: z
    .object({ content: z.array(z.object({ type: z.string(), text: z.string().optional() })) })
    .nullish()
    .catch(null),
  error: z.object({ message: z.string() }).nullish().catch(null),
  query: z.string().nullish(),
  path: z.string().nullish(),
});
export type Item = z.infer<typeof Item>;

export const ItemEvent = z.object({ item: Item });

const Tokens = z.object({
  inputTokens: z.number(),
  cachedInputTokens: z.number().optional(),
  outputTokens: z.number(),
});

export const TokenUsage = z.object({
  turnId: z.string(),
  tokenUsage: z.object({ total: Tokens, last: Tokens }),
});

const TurnError = z.object({
  message: z.string(),
  /** A name, or an object whose one key is the name. */
  codexErrorInfo: z
    .union([z.string(), z.record(z.string(), z.object({ httpStatusCode: z.number().nullish() }))])
    .nullish()
    .catch(null),
});
export type TurnError = z.infer<typeof TurnError>;

export const TurnEvent = z.object({
  turn: z.object({ id: z.string(), status: z.string(), error: TurnError.nullish() }),
});

const Window = z.object({ usedPercent: z.number(), resetsAt: z.number().nullish() }).nullish();

export const Limits = z.object({
  ordinaryUsageAllowed: z.boolean().nullish(),
  rateLimits: z.object({ limitId: z.string().nullish(), primary: Window, secondary: Window }),
});
export type Limits = z.infer<typeof Limits>;

export const CommandApproval = z.object({
  kind: z.string().default('command'),
  command: z.string().nullish(),
  cwd: z.string().nullish(),
});
export type CommandApproval = z.infer<typeof CommandApproval>;

export const ChangeApproval = z.object({ itemId: z.string() });

export function inputOf(text: string, images: ToolImage[] = []): object[] {
  return [...images.map((image) => ({ type: 'image', url: dataUrlOf(image) })), { type: 'text', text }];
}
