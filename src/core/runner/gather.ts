import { Fault, messageOf } from '../../base/errors.ts';
import { restBeforeRetry } from '../../db/outage.ts';
import type { Preparation } from './ability.ts';
import type { RunnerDeps } from './deps.ts';
import type { LiveAttempt } from './live-attempt.ts';

/** While the database answers. A broken connection may have been replaced by the time that we look. */
const MAX_TRIES = 3;

/** Takes what the harness left behind. None of that may cost the reply, and an outage of the database costs none of it. */
export async function gather<Item>(
  { db, clock }: RunnerDeps,
  { signal, progress }: LiveAttempt,
  preparations: Preparation[],
  from: (preparation: Preparation) => Promise<Item[]> | undefined,
): Promise<Item[]> {
  async function takeFrom(preparation: Preparation): Promise<Item[]> {
    for (let tries = 1, waits = 0; ; tries++) {
      try {
        return (await from(preparation)) ?? [];
      } catch (error) {
        if (!signal.aborted && !(await db.isUsable())) {
          await restBeforeRetry(clock, ++waits, signal);
        } else if (error instanceof Fault || tries - waits >= MAX_TRIES) {
          progress.notice(messageOf(error));
          return [];
        }
      }
    }
  }

  const items: Item[] = [];
  for (const preparation of preparations) items.push(...(await takeFrom(preparation)));
  return items;
}
