import { type CancelTimer, type Clock, MINUTE_MS } from '../base/clock.ts';

export const DEFAULT_TIMEOUT_MS = 30 * MINUTE_MS;
export const SILENCE_MS = 10 * MINUTE_MS;

/**
 * An attempt's two time-outs. A running tool is not silence. Waiting for someone else counts toward neither, nor does
 * the time that the machine sleeps.
 */
export class Deadlines {
  #endsAt: number;
  #heardAt: number;
  #waits = 0;
  #waitingSince = 0;
  /** If the timer fires any later, the machine has slept. */
  #expectedBy = 0;
  #cancelTimer: CancelTimer | undefined;
  #isStopped = false;

  constructor(
    private readonly clock: Clock,
    timeoutMs: number,
    private readonly isToolRunning: () => boolean,
    private readonly onPassed: (which: 'timeout' | 'silence') => void,
  ) {
    this.#heardAt = clock.now();
    this.#endsAt = clock.now() + timeoutMs;
    this.#check();
  }

  heard(): void {
    this.#heardAt = this.clock.now();
  }

  async waitFor<T>(work: Promise<T>): Promise<T> {
    if (this.#waits++ === 0) this.#waitingSince = this.clock.now();
    try {
      return await work;
    } finally {
      if (--this.#waits === 0) {
        this.#creditWait();
        this.heard();
        this.#check();
      }
    }
  }

  stop(): void {
    this.#isStopped = true;
    this.#cancelTimer?.();
  }

  /** A sleep during the wait is part of it, and must not be credited again. */
  #creditWait(): void {
    const waitedMs = this.clock.now() - this.#waitingSince;
    this.#waitingSince += waitedMs;
    this.#endsAt += waitedMs;
    this.#expectedBy += waitedMs;
  }

  /** The timer is not moved at each sign of life. When it fires, it looks at what is true then. */
  #check(): void {
    if (this.#isStopped || this.#waits > 0 || this.#cancelTimer) return;

    if (this.isToolRunning()) this.heard();
    const now = this.clock.now();
    const silentAt = this.#heardAt + SILENCE_MS;

    if (now >= this.#endsAt) this.onPassed('timeout');
    else if (now >= silentAt) this.onPassed('silence');
    else this.#checkAt(Math.min(this.#endsAt, silentAt));
  }

  /** A timer stands still while the machine sleeps, so it is late by just that long. */
  #checkAt(time: number): void {
    this.#expectedBy = time;
    this.#cancelTimer = this.clock.after(time - this.clock.now(), () => {
      if (this.#waits > 0) this.#creditWait();
      const now = this.clock.now();
      const sleptMs = Math.max(now - this.#expectedBy, 0);

      this.#endsAt += sleptMs;
      this.#heardAt = Math.min(this.#heardAt + sleptMs, now);
      this.#cancelTimer = undefined;
      this.#check();
    });
  }
}
