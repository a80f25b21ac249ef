import type { Feature } from '../feature.ts';
import { Changes } from './changes/changes.ts';
import { changeNeeds } from './changes/needs.ts';
import { publishCarrier } from './changes/publish.ts';
import { changeRoutes } from './changes/routes.ts';
import { showCallersWork } from './changes/teammate.ts';
import { prepareCheckouts } from './checkouts/ability.ts';
import { Checkouts } from './checkouts/checkouts.ts';
import { checkoutSweeper } from './checkouts/sweeper.ts';
import { Committed } from './committed.ts';
import { projectsEraser } from './eraser.ts';
import { Repositories } from './git/repositories.ts';
import { prepareGuides } from './guide.ts';
import { PROJECT_MIGRATIONS } from './migrations.ts';
import { Projects } from './projects.ts';
import { projectRoutes } from './routes.ts';
import { Runtimes } from './runtimes.ts';

/** `USE PROJECT`, with its checkouts and changes, and the serving of what agents make. */
export const projects: Feature<{ serving: Projects } & Pick<Committed, 'skillFoldersOf'>> = {
  name: 'projects',
  tables: { durable: ['checkouts', 'changes'], migrations: PROJECT_MIGRATIONS },
  open(core) {
    const { dataDir, host, environment, role } = core.config;
    const repositories = new Repositories(core);
    const checkouts = new Checkouts(core, repositories);
    const committed = new Committed(repositories, core.log);
    const code = { core, repositories, checkouts, committed };
    const runtimes = new Runtimes({ ...core, dataDir, host, environment });
    const serving = new Projects({ runtimes, url: core.url, isWorker: role === 'worker' });

    return {
      ability: {
        prepare: async (attempt) => [
          { tools: serving.tools },
          ...(await prepareCheckouts(code, attempt)),
          await prepareGuides(committed, attempt),
          ...(await showCallersWork(code, attempt)),
        ],
      },
      routes: [...projectRoutes(core, runtimes), ...changeRoutes(core, new Changes(core, repositories))],
      needs: (user) => changeNeeds(core, user),
      carrier: publishCarrier(core, repositories),
      eraser: projectsEraser(core, checkouts, runtimes),
      loops: [
        ...(role === 'server' ? [checkoutSweeper(core, checkouts, runtimes)] : []),
        repositories,
        { stop: () => runtimes.close() },
      ],
      offers: { serving, skillFoldersOf: committed.skillFoldersOf },
    };
  },
};

export type { Projects };
