import { createHash } from 'node:crypto';
import { createOpenAI, type OpenAIResponsesProviderOptions } from '@ai-sdk/openai';
import { askThrough } from './provider.ts';

/** OpenAI's newer models refuse tools on Chat Completions unless they are told not to think. */
export const ask = askThrough({
  hasImageResults: true,
  model: (connection, { model }) => createOpenAI(connection).responses(model),

  options: ({ thinking, wantsSummary, instructions, format }) => ({
    responseFormat: format && { type: 'json', schema: format.schema },
    providerOptions: {
      openai: {
        // Nothing is kept at OpenAI: the thinking comes back encrypted, and is sent with the next step.
        store: false,
        strictJsonSchema: format?.isStrict,
        reasoningEffort: thinking,
        reasoningSummary: thinking && wantsSummary ? 'auto' : null,
        // Leads the requests that begin alike to the same cache.
        promptCacheKey: createHash('sha256').update(instructions).digest('hex').slice(0, 32),
      } satisfies OpenAIResponsesProviderOptions,
    },
  }),
});
