import { chatRenamed } from '../../core/chats/chats.ts';
import { messageReworded } from '../../core/chats/messages.ts';
import { messagesForgotten } from '../../core/turns/retention.ts';
import { on } from '../../db/signals.ts';
import type { Feature } from '../feature.ts';
import { recallAbility } from './ability.ts';
import { reindex, reindexTitle, unindex } from './entries.ts';
import { ChatIndexer } from './indexer.ts';
import { SEARCH_MIGRATIONS } from './migrations.ts';
import { searchRoutes } from './routes.ts';
/** The search of chats, by people and by agents. Its index is rebuilt from them, so a backup leaves it out. */
export const search: Feature = {
  name: 'search',
  tables: { durable: [], migrations: SEARCH_MIGRATIONS },
  open(core) {
    const indexer = new ChatIndexer(core);
    // The server hears of every node's turns. Other nodes index only when they search.
    const start = core.config.role === 'server' ? () => indexer.follow() : undefined;

    return {
      ability: recallAbility(core, indexer),
      routes: searchRoutes(core, indexer),
      handlers: [on(chatRenamed, reindexTitle), on(messageReworded, reindex), on(messagesForgotten, unindex)],
      loops: [{ start, stop: () => indexer.stop() }],
    };
  },
};
