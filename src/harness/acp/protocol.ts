import * as z from 'zod';

// What Retinue reads of version 1 of the protocol. Agents add fields and kinds freely, so all else is let pass.

export const PROTOCOL_VERSION = 1;

const words = z.string().nullish();
const amount = z.number().nullish();

export const Greeting = z.object({
  protocolVersion: z.number(),
  agentCapabilities: z
    .object({
      loadSession: z.boolean().nullish(),
      promptCapabilities: z.object({ image: z.boolean().nullish() }).nullish(),
      mcpCapabilities: z.object({ http: z.boolean().nullish() }).nullish(),
      sessionCapabilities: z.object({ resume: z.object({}).nullish() }).nullish(),
    })
    .nullish(),
});

const Choice = z.object({ value: words });
const ConfigOption = z.object({
  id: z.string(),
  category: words,
  options: z.array(Choice.extend({ options: z.array(Choice).nullish() })).nullish(),
});

export const SessionState = z
  .object({
    sessionId: words,
    models: z.object({}).nullish(),
    configOptions: z.array(ConfigOption).nullish(),
  })
  .nullish()
  .transform((state) => state ?? {});
export type SessionState = z.infer<typeof SessionState>;

export const WireUsage = z.object({
  inputTokens: amount,
  outputTokens: amount,
  thoughtTokens: amount,
  cachedReadTokens: amount,
  totalTokens: amount,
  costUsd: amount,
});
export type WireUsage = z.infer<typeof WireUsage>;

export const PromptResult = z.object({ stopReason: z.string(), usage: WireUsage.nullish() });

export const Chunk = z.object({
  messageId: words,
  content: z.object({ text: words }).nullish(),
  _meta: z.object({ usage: WireUsage.nullish() }).nullish(),
});

export const CallUpdate = z.object({
  toolCallId: z.string(),
  title: words,
  kind: words,
  status: words,
  rawInput: z.unknown().optional(),
  rawOutput: z.unknown().optional(),
  locations: z.array(z.object({ path: z.string() })).nullish(),
  content: z
    .array(
      z.object({ path: words, oldText: words, newText: words, content: z.object({ text: words }).nullish() }),
    )
    .nullish(),
  _meta: z.object({ toolName: words }).nullish(),
});
export type CallUpdate = z.infer<typeof CallUpdate>;

export const Update = z.object({ update: z.looseObject({ sessionUpdate: z.string() }) });

export const PermissionRequest = z.object({
  toolCall: CallUpdate,
  options: z.array(z.object({ optionId: z.string(), kind: z.string() })),
});

/** Our own addition, which the OpenCode plugin sends. */
export const Retry = z.object({ attempt: z.number(), message: z.string(), next: z.number() });
