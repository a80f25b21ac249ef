import type { Feature } from '../feature.ts';
import { EXCHANGE_MIGRATIONS } from './exchanges.ts';
import { openaiRoutes } from './routes.ts';

/** Agents as the models of OpenAI's two protocols, Chat Completions and Responses. */
export const openai: Feature = {
  name: 'openai',
  tables: { durable: ['exchanges'], migrations: EXCHANGE_MIGRATIONS },
  open: (core) => ({ routes: openaiRoutes(core) }),
};
