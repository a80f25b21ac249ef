import { createOpenRouter } from '@openrouter/ai-sdk-provider';
import { askThrough } from './provider.ts';

export const ask = askThrough({
  hasImageResults: true,
  // It passes the marks to the providers that need them, and drops them for the rest.
  cacheMark: { openrouter: { cacheControl: { type: 'ephemeral' } } },

  model: (connection, { model }) =>
    createOpenRouter({ ...connection, compatibility: 'strict' }).chat(model, { usage: { include: true } }),

  options: ({ thinking }) =>
    thinking
      ? {
          providerOptions: { openrouter: { reasoning: { effort: thinking === 'max' ? 'xhigh' : thinking } } },
        }
      : {},
});
