import { join } from 'node:path';
import { activityRoutes } from '../status/activity-routes.ts';
import { bookRoutes } from '../agents/book-routes.ts';
import { keyRoutes } from './key-routes.ts';
import { logRoutes } from '../status/log-routes.ts';
import { sessionRoutes } from './session-routes.ts';
import { userRoutes } from './routes.ts';
import { versionRoutes } from '../agents/version-routes.ts';
import { workspaceRoutes } from '../agents/workspace-routes.ts';
import type { Core, Feature } from '../feature.ts';

const ROUTES = [
  sessionRoutes,
  userRoutes,
  keyRoutes,
  bookRoutes,
  versionRoutes,
  workspaceRoutes,
  activityRoutes,
];

/** Who may get in, and what admins see and change. It is all routes, so it costs an idle server nothing. */
export function peopleFeature(core: Core): Feature {
  return {
    routes: [
      ...ROUTES.flatMap((routesOf) => routesOf(core)),
      ...logRoutes(join(core.config.dataDir, 'logs')),
    ],
  };
}
