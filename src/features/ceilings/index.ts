import type { Feature } from '../feature.ts';
import { ceilingNeeds, ceilingRoutes } from './routes.ts';
import { CeilingWatch, NOTICE_MIGRATIONS } from './watch.ts';

/** Tells admins how near the server is to its monthly ceilings. The kernel is what enforces them. */
export const ceilings: Feature = {
  name: 'ceilings',
  tables: { durable: ['ceilingNotices'], migrations: NOTICE_MIGRATIONS },

  open: (core) => ({
    routes: ceilingRoutes(core),
    needs: (user) => ceilingNeeds(core, user),
    loops: core.config.role === 'worker' ? [] : [new CeilingWatch(core)],
  }),
};
