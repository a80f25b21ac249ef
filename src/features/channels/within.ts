import { systemClock } from '../../base/clock.ts';

/**
 * Gives the work a signal that also aborts after that long. `AbortSignal.any` would do, but Node 20 keeps a trace of
 * each such signal for as long as the outer one lives, which here is for months.
 */
export async function within<Result>(
  limitMs: number,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const inner = new AbortController();
  const abort = (): void => inner.abort();
  const cancel = systemClock.after(limitMs, abort);

  if (outer.aborted) abort();
  outer.addEventListener('abort', abort);
  try {
    return await work(inner.signal);
  } finally {
    outer.removeEventListener('abort', abort);
    cancel();
  }
}
