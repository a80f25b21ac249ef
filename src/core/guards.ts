import { type Guards, guardsOf } from './agents/lent-folders.ts';
import type { Core } from './core.ts';

/** What no lent folder may give away, by the books as they are now. */
export async function guardsNow(core: Core): Promise<Guards> {
  // A scratch kernel guards the real one's database and books.
  const { config, agents, bookshelf } = core.origin ?? core;
  return guardsOf(config.projectDir, {
    database: config.database,
    definitions: agents.list().map(({ definition }) => definition),
    sources: await bookshelf.sources(),
  });
}
