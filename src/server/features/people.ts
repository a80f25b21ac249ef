import { join } from 'node:path';
import { activityRoutes } from '../../http/routes/activity.ts';
import { bookRoutes } from '../../http/routes/books.ts';
import { keyRoutes } from '../../http/routes/keys.ts';
import { logRoutes } from '../../http/routes/logs.ts';
import { sessionRoutes } from '../../http/routes/session.ts';
import { userRoutes } from '../../http/routes/users.ts';
import { versionRoutes } from '../../http/routes/versions.ts';
import { workspaceRoutes } from '../../http/routes/workspace.ts';
import type { Core, Feature } from '../core.ts';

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
