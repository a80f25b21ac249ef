import type { Feature } from '../feature.ts';
import { Clones } from './clones.ts';
import { Projects } from './projects.ts';
import { projectRoutes } from './routes.ts';
import { Runtimes } from './runtimes.ts';
/** `USE PROJECT`, and the serving of what agents make. */
export const projects: Feature<Projects> = {
  name: 'projects',
  open(core) {
    const { projectDir, dataDir, host, environment, role } = core.config;
    const clones = new Clones({ ...core, projectDir, dataDir, environment });
    const runtimes = new Runtimes({ ...core, dataDir, host, environment });
    const ability = new Projects({ clones, runtimes, url: core.url, isWorker: role === 'worker' });

    return {
      ability,
      routes: projectRoutes(core, runtimes),
      loops: [clones, { stop: () => runtimes.close() }],
      offers: ability,
    };
  },
};

export type { Projects };
