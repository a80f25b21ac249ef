import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { problemWith } from '../../core/runner/reply-format.ts';
import type { ReplyFormat } from '../../harness/contract.ts';
import { BadParameter } from './errors.ts';

export const COMMON_FIELDS = {
  model: z.string().optional().describe("An agent's slug. Ignored under one agent's base"),
  stream: z.boolean().nullish(),
};

export const OWN_TOOLS =
  "An agent calls its own tools, never the client's. Leave it out, and give the agent the tool with USE MCP.";
const TEXT_ONLY = 'An agent answers in text. Leave it out.';
const NO_TOKENS = 'A harness gives no access to tokens. Leave it out.';

/**
 * Parameters that promise something about the answer, each with the values that promise nothing. Those that only
 * tune a model, such as `temperature`, are the book's business and are ignored. So are tools that are only offered.
 */
const UNSUPPORTED: Record<string, { harmless: unknown[]; why: string }> = {
  n: { harmless: [1], why: 'An agent gives one answer. Send a request for each.' },
  tool_choice: { harmless: ['none', 'auto'], why: OWN_TOOLS },
  function_call: { harmless: ['none', 'auto'], why: OWN_TOOLS },
  stop: { harmless: [[], ''], why: NO_TOKENS },
  logprobs: { harmless: [false], why: NO_TOKENS },
  top_logprobs: { harmless: [0], why: NO_TOKENS },
  logit_bias: { harmless: [{}], why: NO_TOKENS },
  modalities: { harmless: [['text']], why: TEXT_ONLY },
  audio: { harmless: [], why: TEXT_ONLY },
  web_search_options: { harmless: [], why: 'Leave it out, and put USE SEARCH ENGINE in the book.' },
  background: { harmless: [false], why: 'Leave it out, and wait for the answer or stream it.' },
  conversation: { harmless: [], why: 'Go on with previous_response_id, or send the history.' },
  prompt: { harmless: [], why: "The agent's book is its prompt. Leave it out." },
};

/** Chat Completions has the mode one level deeper than Responses. */
const Optional = z.object({ mode: z.literal('auto') });
const OptionalTools = z.union([Optional, z.object({ allowed_tools: Optional })]);

export function refuseUnsupported(body: Record<string, unknown>): void {
  for (const [name, { harmless, why }] of Object.entries(UNSUPPORTED)) {
    const value = body[name];
    if (value === undefined || value === null || harmless.some((it) => isDeepStrictEqual(it, value)))
      continue;
    if (name === 'tool_choice' && OptionalTools.safeParse(value).success) continue;

    throw new BadParameter(name, 'unsupported_parameter', `is not supported. ${why}`);
  }
}

const MAX_SCHEMA_CHARS = 100_000;

export const SchemaFields = z.looseObject({
  schema: z.record(z.string(), z.unknown()).nullish(),
  strict: z.boolean().nullish(),
});
export const FORMAT_TYPE = z.string().describe('text, json_object or json_schema');

export function readFormat(
  param: string,
  type = 'text',
  { schema, strict }: z.infer<typeof SchemaFields> = {},
): ReplyFormat | undefined {
  if (type === 'text') return undefined;
  if (type === 'json_object') return { isStrict: false };
  if (type !== 'json_schema' || !schema) {
    throw new BadParameter(
      param,
      'invalid_value',
      'must be text, json_object, or json_schema with a schema.',
    );
  }

  const problem =
    problemWith(schema) ?? (JSON.stringify(schema).length > MAX_SCHEMA_CHARS && 'it is too long');
  if (problem)
    throw new BadParameter(param, 'invalid_value', `has a schema that cannot be used: ${problem}.`);
  return { schema, isStrict: !!strict };
}
