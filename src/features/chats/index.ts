import { HOUR_MS } from '../../base/clock.ts';
import { Loop } from '../../base/loop.ts';
import { pruneEvents } from '../../core/chats/prune.ts';
import type { Core, Feature } from '../feature.ts';

/** Between batches, so that a long backlog does not crowd out turns. */
const PAUSE_MS = 50;

export function upkeepFeature(core: Core): Feature {
  const loop = new Loop('Pruning old events', core, async () =>
    (await core.db.write(pruneEvents)) ? PAUSE_MS : HOUR_MS,
  );

  return {
    start() {
      if (core.config.role === 'server') loop.wake();
    },
    stop: () => loop.stop(),
  };
}
