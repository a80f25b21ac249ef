export type CancelTimer = () => void;

export interface Clock {
  /** Epoch milliseconds. */
  now(): number;
  /** May fire early past 24 days, or late after the machine slept: check the time when it does. */
  after(delayMs: number, callback: () => void): CancelTimer;
  /** For time limits, which must not count what the process never had. */
  stopwatch(): Stopwatch;
}

/** Stands still while the process is suspended or the machine sleeps, and ignores the clock being set. */
export interface Stopwatch {
  elapsedMs(): number;
  stop(): void;
}

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const HEARTBEAT_MS = 250;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.min(Math.max(delayMs, 0), LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  },
  stopwatch() {
    let countedMs = 0;
    let lastBeat = performance.now();

    // A beat that comes late means that the process was not running in between.
    const elapsedMs = (): number => countedMs + Math.min(performance.now() - lastBeat, 2 * HEARTBEAT_MS);
    const heartbeat = setInterval(() => {
      countedMs = elapsedMs();
      lastBeat = performance.now();
    }, HEARTBEAT_MS).unref();

    return { elapsedMs, stop: () => clearInterval(heartbeat) };
  },
};

/** Calls back once the process has run for that long. */
export function timeLimit(clock: Clock, limitMs: number, callback: () => void): CancelTimer {
  const stopwatch = clock.stopwatch();

  const check = (): void => {
    const leftMs = limitMs - stopwatch.elapsedMs();
    if (leftMs > 0) {
      cancel = clock.after(leftMs, check);
      return;
    }
    stopwatch.stop();
    callback();
  };
  let cancel = clock.after(limitMs, check);

  return () => {
    cancel();
    stopwatch.stop();
  };
}

/** A wait that was stored later than this began under a clock that has since been set back, and is over. */
export function latestPossible(now: number): number {
  return now + 5 * SECOND_MS;
}

/** Resolves after the delay, or as soon as the signal aborts. */
export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();

    const finish = (): void => {
      cancel();
      signal?.removeEventListener('abort', finish);
      resolve();
    };
    const cancel = clock.after(delayMs, finish);
    signal?.addEventListener('abort', finish);
  });
}

export function isoTime(epochMs: number): string;
export function isoTime(epochMs: number | null): string | null;
export function isoTime(epochMs: number | null): string | null {
  return epochMs === null ? null : new Date(epochMs).toISOString();
}
