import { attachmentRoutes } from '../chats/file-routes.ts';
import { chatUpkeepRoutes } from '../chats/upkeep-routes.ts';
import { liveRoutes } from '../chats/live-routes.ts';
import { overviewRoutes } from '../status/overview-routes.ts';
import { searchRoutes } from './routes.ts';
import { searchIndexer } from './indexer.ts';
import type { Core, Feature } from '../feature.ts';

export function webFeature(core: Core): Feature {
  const indexer = searchIndexer(core);

  return {
    routes: [
      ...liveRoutes(core),
      ...chatUpkeepRoutes(core),
      ...attachmentRoutes(core),
      ...overviewRoutes(core),
      ...searchRoutes(core, indexer),
    ],
    stop: () => indexer.stop(),
  };
}
