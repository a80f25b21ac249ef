import { sql } from 'kysely';
import { DAY_MS, HOUR_MS } from '../../base/clock.ts';
import { Loop } from '../../base/loop.ts';
import type { Tx } from '../../db/database.ts';
import type { StoreDeps } from '../../db/mirror.ts';

/** Events only let a listener resume. Messages, turns and tool calls are kept for good. */
const EVENT_RETENTION_MS = 7 * DAY_MS;

const BATCH = 500;

/** Between batches, so that a long backlog does not crowd out turns. */
const PAUSE_MS = 50;

export function eventPruner(deps: StoreDeps): Loop {
  return new Loop('Pruning old events', deps, async () =>
    (await deps.db.write(pruneEvents)) ? PAUSE_MS : HOUR_MS,
  );
}

/** Removes a batch of old events, and says whether there may be more. */
async function pruneEvents(tx: Tx): Promise<boolean> {
  const old = tx.sql
    .selectFrom('events')
    .select(['chatId', 'id'])
    .where('createdAt', '<', tx.now - EVENT_RETENTION_MS)
    .orderBy('createdAt')
    .limit(BATCH);

  const { numDeletedRows } = await tx.sql
    .deleteFrom('events')
    .where(sql<boolean>`("chatId", id) in ${old}`)
    .executeTakeFirstOrThrow();
  return numDeletedRows === BigInt(BATCH);
}
