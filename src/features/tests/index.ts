import type { Feature } from '../feature.ts';
import { markRoutes } from './mark-routes.ts';
import { MARK_MIGRATIONS } from './marks.ts';
import { markNeeds } from './needs.ts';
import { testRoutes } from './routes.ts';
import { Runs } from './runs.ts';
import { saveRoutes } from './save-routes.ts';

/** The cases in `NAME.test.yaml`, and the replies that people mark as bad, from which new cases are made. */
export const tests: Feature = {
  name: 'tests',
  tables: { durable: ['marks'], migrations: MARK_MIGRATIONS },
  open(core, _, startScratch) {
    const runs = new Runs(core, startScratch);
    return {
      routes: [...testRoutes(core, runs), ...saveRoutes(core), ...markRoutes(core)],
      needs: (user) => markNeeds(core, user),
      loops: [runs],
    };
  },
};
