import { createMistral } from '@ai-sdk/mistral';
import { askThrough } from './provider.ts';

export const ask = askThrough({
  hasImageResults: false,
  model: (connection, { model }) => createMistral(connection)(model),
  // Its models think or do not.
  options: ({ thinking }) => (thinking ? { providerOptions: { mistral: { reasoningEffort: 'high' } } } : {}),
});
