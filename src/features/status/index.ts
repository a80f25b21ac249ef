import { join } from 'node:path';
import { Loop } from '../../base/loop.ts';
import { probeAhead } from '../../core/accounts/hold-keeper.ts';
import type { Feature } from '../feature.ts';
import { activityRoutes } from './activity-routes.ts';
import { logRoutes } from './log-routes.ts';
import { metricsRoutes } from './metrics-routes.ts';
import { kernelNeeds } from './needs.ts';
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
    // A probe starts a program, so an idle server makes none until someone looks.
    const probing = new Loop('Checking the harnesses in use', core, () => probeAhead(core).then(() => null));
    const onLook = (): void => {
      if (core.config.role === 'server') probing.wake();
    };

    return {
      routes: [
        ...[serverRoutes, outageRoutes, activityRoutes, spendRoutes].flatMap((routesOf) => routesOf(core)),
        ...overviewRoutes(core, onLook),
        ...logRoutes(join(core.config.dataDir, 'logs')),
        ...metricsRoutes(core, tally),
      ],
      nodeRoutes: nodeRoutes(core),
      needs: (user) => kernelNeeds(core, user),
      loops: [{ stop: () => void probing.stop() }],
      handlers: TALLY_HANDLERS,
    };
  },
};
