import { type AnthropicProviderOptions, createAnthropic } from '@ai-sdk/anthropic';
import * as z from 'zod';
import { askThrough } from './provider.ts';

/** Thinking counts as output, and the high efforts need this much. The package lowers it for a model that has less. */
const MAX_OUTPUT_TOKENS = 64_000;

const amount = z.number().nullish();
const messageStart = z.object({
  message: z.object({
    usage: z.object({
      input_tokens: z.number(),
      output_tokens: amount,
      cache_read_input_tokens: amount,
      cache_creation_input_tokens: amount,
    }),
  }),
});

export const ask = askThrough({
  hasImageResults: true,
  cacheMark: { anthropic: { cacheControl: { type: 'ephemeral' } } },

  model: (connection, { model, endpoint }) =>
    createAnthropic({
      ...connection,
      baseURL: connection.baseURL.replace(/(\/v1)?$/, '/v1'),
      // A gateway may read either header.
      headers: endpoint.isCustom ? { authorization: `Bearer ${connection.apiKey}` } : {},
    })(model),

  options: ({ thinking }) => ({
    maxOutputTokens: MAX_OUTPUT_TOKENS,
    includeRawChunks: true,
    providerOptions: {
      anthropic: (thinking
        ? { thinking: { type: 'adaptive', display: 'summarized' }, effort: thinking }
        : {}) satisfies AnthropicProviderOptions,
    },
  }),

  usageSoFar(chunk) {
    const usage = 'message' in Object(chunk) ? messageStart.safeParse(chunk).data?.message.usage : undefined;
    if (!usage) return undefined;

    const cachedTokens = usage.cache_read_input_tokens ?? 0;
    const cacheWriteTokens = usage.cache_creation_input_tokens ?? 0;
    return {
      inputTokens: usage.input_tokens + cachedTokens + cacheWriteTokens,
      cachedTokens,
      cacheWriteTokens,
      outputTokens: usage.output_tokens ?? 0,
      costUsd: null,
    };
  },
});
