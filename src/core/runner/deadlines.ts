import type { Stopwatch } from '../../base/clock.ts';
import { type CancelTimer, type Clock, MINUTE_MS } from '../../base/clock.ts';

export const DEFAULT_TIMEOUT_MS = 30 * MINUTE_MS;
export const SILENCE_MS = 10 * MINUTE_MS;

/**
 * An attempt's two time-outs. A running tool is not silence. Waiting for someone else counts toward neither, nor does
 * time that the process did not have.
 */
export class Deadlines {
  readonly #stopwatch: Stopwatch;
  #endsAt: number;
  #heardAt = 0;
  #waits = 0;
  #waitingSince = 0;
  #cancelTimer: CancelTimer | undefined;
  #isStopped = false;

  constructor(
    private readonly clock: Clock,
    timeoutMs: number,
    private readonly isToolRunning: () => boolean,
    private readonly onPassed: (which: 'timeout' | 'silence') => void,
  ) {
    this.#stopwatch = clock.stopwatch();
    this.#endsAt = timeoutMs;
    this.#check();
  }

  heard(): void {
    this.#heardAt = this.#stopwatch.elapsedMs();
  }

  async waitFor<T>(work: Promise<T>): Promise<T> {
    if (this.#waits++ === 0) this.#waitingSince = this.#stopwatch.elapsedMs();
    try {
      return await work;
    } finally {
      if (--this.#waits === 0) {
        this.#endsAt += this.#stopwatch.elapsedMs() - this.#waitingSince;
        this.heard();
        this.#check();
      }
    }
  }

  stop(): void {
    this.#isStopped = true;
    this.#cancelTimer?.();
    this.#stopwatch.stop();
  }

  /** The timer is not moved at each sign of life. When it fires, it looks at what is true then. */
  #check(): void {
    this.#cancelTimer?.();
    if (this.#isStopped || this.#waits > 0) return;
    if (this.isToolRunning()) this.heard();

    const now = this.#stopwatch.elapsedMs();
    const silentAt = this.#heardAt + SILENCE_MS;
    if (now >= this.#endsAt) this.onPassed('timeout');
    else if (now >= silentAt) this.onPassed('silence');
    else this.#cancelTimer = this.clock.after(Math.min(this.#endsAt, silentAt) - now, () => this.#check());
  }
}
