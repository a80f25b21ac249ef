import type { Feature } from '../feature.ts';
import { projects } from '../projects/index.ts';
import { filesAbility } from './ability.ts';
import { adoptVariables } from './launcher.ts';
import { launcherRoutes, plannedMessagesRoute, projectRuntimesRoute } from './routes.ts';
/** What scripts written for Promptbook's Agents Server expect: its files, routes and variables. */
export const promptbook: Feature = {
  name: 'promptbook',
  open: (core, use) => ({
    ability: filesAbility(core),
    routes: launcherRoutes(core),
    nodeRoutes: [plannedMessagesRoute(core), projectRuntimesRoute(core, use(projects).serving)],
    loops: core.config.role === 'server' ? [{ start: () => adoptVariables(core) }] : [],
  }),
};
