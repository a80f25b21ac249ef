import { projectRoutes } from './routes.ts';
import { Clones } from './clones.ts';
import { Projects } from './projects.ts';
import { Runtimes } from './runtimes.ts';
import type { Core, Feature } from '../feature.ts';
import { projectRuntimesRoute } from '../promptbook/routes.ts';

export function projectsFeature(core: Core): Feature {
  const { db, clock, log, supervisor, url } = core;
  const { projectDir, dataDir, host, environment, role } = core.config;

  const clones = new Clones({ supervisor, log, projectDir, dataDir, environment });
  const runtimes = new Runtimes({ db, clock, log, supervisor, dataDir, host, environment });
  const projects = new Projects({ clones, runtimes, url, isWorker: role === 'worker' });

  return {
    ability: projects,
    routes: projectRoutes(core, runtimes),
    nodeRoutes: [projectRuntimesRoute(core, projects)],
    async stop() {
      await Promise.all([clones.stop(), runtimes.close()]);
    },
  };
}
