import { join } from 'node:path';
import type { Feature } from '../feature.ts';
import { activityRoutes } from './activity-routes.ts';
import { logRoutes } from './log-routes.ts';
import { metricsRoutes } from './metrics-routes.ts';
import { nodeRoutes } from './node-routes.ts';
import { outageRoutes } from './outage-routes.ts';
import { overviewRoutes } from './overview-routes.ts';
import { serverRoutes } from './routes.ts';
import { spendRoutes } from './spend-routes.ts';
import { TALLY_HANDLERS, Tally } from './tally.ts';
/** What the server is doing, has done and has spent. */
export const status: Feature = {
  name: 'status',
  open(core) {
    const tally = new Tally(core.db);
    return {
      routes: [
        ...[serverRoutes, overviewRoutes, outageRoutes, activityRoutes, spendRoutes].flatMap((routesOf) =>
          routesOf(core),
        ),
        ...logRoutes(join(core.config.dataDir, 'logs')),
        ...metricsRoutes(core, tally),
      ],
      nodeRoutes: nodeRoutes(core),
      handlers: TALLY_HANDLERS,
    };
  },
};
