import { DAY_MS, HOUR_MS } from '../../../base/clock.ts';
import { Loop } from '../../../base/loop.ts';
import type { Core } from '../../../core/core.ts';
import { projectOf } from '../folder.ts';
import type { Runtimes } from '../runtimes.ts';
import type { Checkouts } from './checkouts.ts';
import { unusedSince } from './record.ts';

const IDLE_MS = 3 * DAY_MS;
const REST_MS = 6 * HOUR_MS;

export function checkoutSweeper(core: Core, checkouts: Checkouts, runtimes: Runtimes): Loop {
  const { db, log } = core;

  return new Loop('Clearing idle checkouts', core, async (signal) => {
    for (const row of await unusedSince(db, db.now() - IDLE_MS)) {
      if (signal.aborted) break;

      const project = projectOf(core, row);
      const isServed = runtimes.kindOf(project) && runtimes.folderOf(project) === row.path;
      if (isServed) continue;

      await checkouts
        .clear(project, row)
        .catch((error) => log.warn(`The idle checkout ${row.id} could not be read, so it is kept`, error));
    }
    return REST_MS;
  });
}
