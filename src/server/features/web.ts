import { attachmentRoutes } from '../../http/routes/attachments.ts';
import { chatUpkeepRoutes } from '../../http/routes/chat-upkeep.ts';
import { liveRoutes } from '../../http/routes/live.ts';
import { overviewRoutes } from '../../http/routes/overview.ts';
import { searchRoutes } from '../../http/routes/search.ts';
import { searchIndexer } from '../../search/indexer.ts';
import type { Core, Feature } from '../core.ts';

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
