import { DAY_MS, HOUR_MS } from '../../base/clock.ts';
import { Loop } from '../../base/loop.ts';
import { pruneEvents } from '../../core/chats/events.ts';
import { removeFiles } from '../../core/chats/file-store.ts';
import type { Core } from '../../core/core.ts';
import { pruneDeliveries } from '../../core/outbox/outbox.ts';
import { removeIdleState } from '../../core/runner/state-folder.ts';
import { forgetQuietTurns, shortenOldToolCalls } from '../../core/turns/retention.ts';
import { retentionBegan } from '../../db/migrate.ts';
import type { Feature } from '../feature.ts';

/** docs/deployment.md states these. */
const LIFE_DAYS = { events: 7, quietTurns: 7, weeklyState: 8, otherState: 30, toolCalls: 30 };
/** Between batches, so that a long backlog does not crowd out turns. */
const PAUSE_MS = 50;

/** Clears away what nobody would want kept, so that a server can run for years. */
export const retention: Feature = {
  name: 'retention',
  open: (core) => ({
    loops: core.config.role === 'server' ? [new Loop('Clearing old records', core, () => clear(core))] : [],
  }),
};

async function clear(core: Core): Promise<number> {
  const { db, config } = core;
  const began = await retentionBegan(db);
  // What an earlier version stored was promised for good, so its life is counted from the upgrade.
  const cutoff = (days: number): number => {
    const time = db.now() - days * DAY_MS;
    return time > began ? time : 0;
  };

  const hasEvents = await db.write((tx) => pruneEvents(tx, tx.now - LIFE_DAYS.events * DAY_MS));
  const hasCalls = await db.write((tx) => shortenOldToolCalls(tx, cutoff(LIFE_DAYS.toolCalls)));
  const chats = await db.write((tx) => forgetQuietTurns(tx, cutoff(LIFE_DAYS.quietTurns)));
  for (const chat of chats ?? []) await removeFiles(core, chat);
  if (hasEvents || hasCalls || chats) return PAUSE_MS;

  await db.write(pruneDeliveries);
  const [weekly, other] = [cutoff(LIFE_DAYS.weeklyState), cutoff(LIFE_DAYS.otherState)];
  await removeIdleState(config.dataDir, { weekly, other });
  return HOUR_MS;
}
