import { createDeepSeek } from '@ai-sdk/deepseek';
import { askThrough } from './provider.ts';

export const ask = askThrough({
  hasImageResults: false,
  demandsThinking: true,
  model: (connection, { model }) => createDeepSeek(connection)(model),

  options: ({ thinking }) =>
    thinking
      ? { providerOptions: { deepseek: { thinking: { type: 'enabled' }, reasoningEffort: thinking } } }
      : {},
});
