import type { Feature } from '../feature.ts';
import { bookRoutes } from './book-routes.ts';
import { budgetRoutes } from './budget-routes.ts';
import { agentRoutes } from './routes.ts';
import { versionRoutes } from './version-routes.ts';
import { workspaceRoutes } from './workspace-routes.ts';
/** Agents as admins see and change them: books, their versions, and workspaces. */
export const agents: Feature = {
  name: 'agents',
  open: (core) => ({
    routes: [agentRoutes, bookRoutes, budgetRoutes, versionRoutes, workspaceRoutes].flatMap((routesOf) =>
      routesOf(core),
    ),
  }),
};
