import type { Feature } from '../feature.ts';
import { openaiRoutes } from './routes.ts';
/** Agents as the models of OpenAI's protocol. */
export const openai: Feature = {
  name: 'openai',
  open: (core) => ({ routes: openaiRoutes(core) }),
};
