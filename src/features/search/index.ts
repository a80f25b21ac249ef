import { chatRenamed } from '../../core/chats/chats.ts';
import { on } from '../../db/signals.ts';
import type { Feature } from '../feature.ts';
import { reindexTitle, searchIndexer } from './indexer.ts';
import { searchRoutes } from './routes.ts';
/** The search of chats. Its index is rebuilt from them, so a backup leaves it out. */
export const search: Feature = {
  name: 'search',
  open(core) {
    const indexer = searchIndexer(core);
    return {
      routes: searchRoutes(core, indexer),
      handlers: [on(chatRenamed, reindexTitle)],
      loops: [{ stop: () => indexer.stop() }],
    };
  },
};
