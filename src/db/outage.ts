import { backOffMs } from '../base/back-off.ts';
import { type Clock, SECOND_MS, sleep } from '../base/clock.ts';
import { codeOf } from '../base/errors.ts';

/** Busy, locked, out of memory, read-only, I/O error, full and unable to open a file. */
const SQLITE_CODES = [5, 6, 7, 8, 10, 13, 14];
/** The classes of a lost connection, a deadlock, spent resources, a shutdown and an I/O error, and a lock time-out. */
const POSTGRES_CODES = /^(08|40|53|57|58)\w{3}$|^55P03$/;

const BACK_OFF = { firstMs: 100, longestMs: 5 * SECOND_MS };

/** Whether the database was at fault and not what it was asked, so that the same write may work later. */
export function isOutage(error: unknown): boolean {
  const { errcode } = Object(error);
  // The upper bytes of SQLite's code only add detail.
  if (typeof errcode === 'number') return SQLITE_CODES.includes(errcode & 0xff);
  return POSTGRES_CODES.test(codeOf(error) ?? '');
}

/** The rest between two tries of what has to wait for the database, however long it is away. */
export function restBeforeRetry(clock: Clock, failures: number, signal: AbortSignal): Promise<void> {
  return sleep(clock, backOffMs(BACK_OFF, failures), signal);
}
