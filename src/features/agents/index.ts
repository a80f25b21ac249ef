import { agentChanged } from '../../core/agents/record.ts';
import { on } from '../../db/signals.ts';
import type { Feature } from '../feature.ts';
import { bookRoutes } from './book-routes.ts';
import { budgetRoutes } from './budget-routes.ts';
import { lifeRoutes } from './life-routes.ts';
import { adoptReplaced, REPLACED_MIGRATIONS } from './replaced.ts';
import { agentRoutes } from './routes.ts';
import { versionRoutes } from './version-routes.ts';
import { workspaceRoutes } from './workspace-routes.ts';

const ROUTES = [agentRoutes, lifeRoutes, bookRoutes, budgetRoutes, versionRoutes, workspaceRoutes];

/** Agents as admins see and change them: their lives, their books with every version, and their workspaces. */
export const agents: Feature = {
  name: 'agents',
  tables: { durable: ['replacedBooks'], migrations: REPLACED_MIGRATIONS },
  open: (core) => ({
    routes: ROUTES.flatMap((routesOf) => routesOf(core)),
    handlers: [on(agentChanged, adoptReplaced)],
  }),
};
