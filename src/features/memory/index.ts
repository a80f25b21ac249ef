import type { Feature } from '../feature.ts';
import { memoryAbility } from './memory.ts';
import { MEMORY_MIGRATIONS } from './migrations.ts';
import { memoryRoutes } from './routes.ts';
/** What an agent remembers between chats. */
export const memory: Feature = {
  name: 'memory',
  tables: { durable: ['memories', 'memoryNumbers'], migrations: MEMORY_MIGRATIONS },
  open: (core) => ({ ability: memoryAbility(core), routes: memoryRoutes(core) }),
};
