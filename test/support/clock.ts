import type { Clock } from '../../src/base/clock.ts';

/** A clock that moves only when told to. */
export class ManualClock implements Clock {
  #now: number;
  #ranMs = 0;
  readonly #timers = new Set<{ at: number; callback: () => void }>();

  constructor(start = '2027-01-04T08:00:00Z') {
    this.#now = Date.parse(start);
  }

  now = () => this.#now;

  after = (delayMs: number, callback: () => void) => {
    const timer = { at: this.#now + delayMs, callback };
    this.#timers.add(timer);
    if (delayMs <= 0) setImmediate(() => this.advance(0));
    return () => void this.#timers.delete(timer);
  };

  stopwatch = () => {
    const startedAt = this.#ranMs;
    return { elapsedMs: () => this.#ranMs - startedAt, stop() {} };
  };

  /** Sets the clock, as an admin or a sleeping machine does: no timer is any nearer to firing. */
  shift(ms: number) {
    this.#now += ms;
    for (const timer of this.#timers) timer.at += ms;
  }

  /** Jumps ahead, and then fires the timers that fell due, earliest first. */
  advance(ms: number) {
    this.#now += ms;
    this.#ranMs += ms;
    const due = [...this.#timers].filter(({ at }) => at <= this.#now).sort((a, b) => a.at - b.at);
    for (const timer of due) if (this.#timers.delete(timer)) timer.callback();
  }

  advanceTo(time: string) {
    this.advance(Date.parse(time) - this.#now);
  }
}
