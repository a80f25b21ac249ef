import { createGoogleGenerativeAI, type GoogleGenerativeAIProviderOptions } from '@ai-sdk/google';
import { askThrough } from './provider.ts';

const LEVELS = { low: 'low', medium: 'medium', high: 'high', xhigh: 'high', max: 'high' } as const;
/** Gemini 2 has budgets of tokens in place of levels. */
const BUDGETS = { low: 1024, medium: 8192, high: 24_576 };

export const ask = askThrough({
  hasImageResults: true,
  model: (connection, { model }) => createGoogleGenerativeAI(connection)(model),

  options({ thinking, model }) {
    if (!thinking) return {};

    const level = LEVELS[thinking];
    const amount = model.startsWith('gemini-2')
      ? { thinkingBudget: BUDGETS[level] }
      : { thinkingLevel: level };
    const google = {
      thinkingConfig: { ...amount, includeThoughts: true },
    } satisfies GoogleGenerativeAIProviderOptions;
    return { providerOptions: { google } };
  },
});
