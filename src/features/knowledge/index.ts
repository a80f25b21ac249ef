import type { Feature } from '../feature.ts';
import { Knowledge } from './ability.ts';
import { documentRoutes } from './document-routes.ts';
import { Indexers } from './indexers.ts';
import { KNOWLEDGE_MIGRATIONS } from './migrations.ts';
import { readingRoutes } from './reading-routes.ts';
import { sourcesRoute } from './routes.ts';
/** `KNOWLEDGE`. Its index is rebuilt from the sources, so a backup leaves it out. */
export const knowledge: Feature = {
  name: 'knowledge',
  tables: { durable: [], migrations: KNOWLEDGE_MIGRATIONS },
  open(core) {
    const deps = { ...core, projectDir: core.config.projectDir };
    const indexers = new Indexers(deps);
    // A server that lasts for one command indexes only what its turns need.
    const start = core.config.role === 'private' ? undefined : () => indexers.followAgents();

    return {
      ability: new Knowledge({ ...deps, indexers }),
      routes: [sourcesRoute(core), ...documentRoutes(core), ...readingRoutes(core)],
      loops: [{ start, stop: () => indexers.stop() }],
      ready: () => indexers.ready(),
    };
  },
};
