import { isDeepStrictEqual } from 'node:util';
import type { Clock } from '../base/clock.ts';
import type { Logger } from '../base/logger.ts';
import { Loop } from '../base/loop.ts';
import type { Database } from './database.ts';
import { reconnected, type Topic } from './signals.ts';

export interface StoreDeps {
  db: Database;
  clock: Clock;
  log: Logger;
}

/** A copy in memory of rows that are read on every turn and seldom written. News of a change reloads it. */
export class Mirror<Value> {
  readonly #loop: Loop;
  readonly #listeners: (() => void)[] = [];

  private constructor(
    public value: Value,
    deps: StoreDeps,
    changed: Topic,
    load: () => Promise<Value>,
  ) {
    this.#loop = new Loop(`Reading the ${changed.name}`, deps, async () => {
      const loaded = await load();
      if (!isDeepStrictEqual(loaded, this.value)) {
        this.value = loaded;
        for (const listener of this.#listeners) listener();
      }
      return deps.db.sweepMs;
    });
    deps.db.subscribe(changed, this.#loop.wake);
    deps.db.subscribe(reconnected, this.#loop.wake);
  }

  static async open<Value>(
    deps: StoreDeps,
    changed: Topic,
    load: () => Promise<Value>,
  ): Promise<Mirror<Value>> {
    let isStale = false;
    const unsubscribe = deps.db.subscribe(changed, () => {
      isStale = true;
    });
    const mirror = new Mirror(await load().finally(unsubscribe), deps, changed, load);
    if (isStale || deps.db.sweepMs !== null) mirror.#loop.wake();
    return mirror;
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** Resolves once the copy has every change that this node has made or heard of. */
  fresh(): Promise<void> {
    return this.#loop.settled();
  }

  stop(): Promise<void> {
    return this.#loop.stop();
  }
}
