import { type CancelTimer, SECOND_MS } from '../../base/clock.ts';
import type { Loop } from '../../base/loop.ts';
import { turnChanged } from '../../core/turns/transition.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import { reconnected } from '../../db/signals.ts';
import { indexingLoop } from './entries.ts';

/** The turns of this long are indexed together, so that none of them waits for it. */
const LAG_MS = 5 * SECOND_MS;
const SEARCH_WAIT_MS = 2 * SECOND_MS;

/** Keeps the index a few seconds behind the chats, and lets a search close that gap. An idle server does nothing. */
export class ChatIndexer {
  readonly #loop: Loop;
  #cancelTimer: CancelTimer | undefined;
  #unsubscribers: (() => void)[] = [];

  constructor(private readonly deps: StoreDeps) {
    this.#loop = indexingLoop(deps);
  }

  follow(): void {
    const { db } = this.deps;
    this.#unsubscribers = [db.subscribe(turnChanged, this.#soon), db.subscribe(reconnected, this.#soon)];
    this.#soon();
  }

  /** Says whether all is indexed. It does not wait long for that. */
  catchUp(): Promise<boolean> {
    return new Promise((resolve) => {
      const cancel = this.deps.clock.after(SEARCH_WAIT_MS, () => resolve(false));
      this.#loop.wake();
      void this.#loop.settled().then(() => {
        cancel();
        resolve(true);
      });
    });
  }

  stop(): Promise<void> {
    for (const unsubscribe of this.#unsubscribers) unsubscribe();
    this.#cancelTimer?.();
    return this.#loop.stop();
  }

  readonly #soon = (): void => {
    this.#cancelTimer ??= this.deps.clock.after(LAG_MS, () => {
      this.#cancelTimer = undefined;
      this.#loop.wake();
    });
  };
}
