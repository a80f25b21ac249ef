import type { Feature } from '../feature.ts';
import { memoryAbility } from './ability.ts';
import { Copies } from './copies.ts';
import { MEMORY_MIGRATIONS } from './migrations.ts';
import { memoryRoutes } from './routes.ts';
/** What an agent remembers between chats. */
export const memory: Feature = {
  name: 'memory',
  tables: { durable: ['memories', 'memoryNumbers'], migrations: MEMORY_MIGRATIONS },
  open(core) {
    const copies = new Copies(core);
    return { ability: memoryAbility(core.db, copies), routes: memoryRoutes(core, copies) };
  },
};
