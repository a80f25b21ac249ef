import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../base/clock.ts';
import type { Cron } from './cron.ts';
import { firstChange, instantOf, offsetAt } from './zone.ts';

/** The first slot after that instant. It searches one stretch of unchanged clocks at a time. */
export function nextCronSlot(cron: Cron, timeZone: string, instant: number): number {
  let after = instant;
  let offset = offsetAt(timeZone, after);

  for (;;) {
    const wall = nextMatch(cron, after + offset);
    const change = firstChange(timeZone, offset, after, wall - offset);

    if (change === null) {
      after = wall - offset;
      const isRepeat = cron.isFixed && instantOf(timeZone, wall) !== after;
      if (!isRepeat) return after;
    } else {
      after = change - 1;
      offset = offsetAt(timeZone, change);
      const isSkipped = wall < change + offset;
      if (cron.isFixed && isSkipped) return change;
    }
  }
}

/** The first wall time after that one which the expression matches. */
function nextMatch(cron: Cron, wall: number): number {
  const next = (time: number, unitMs: number): number => (Math.floor(time / unitMs) + 1) * unitMs;

  for (const date = new Date(next(wall, MINUTE_MS)); ; ) {
    const time = date.getTime();
    if (!matchesDay(cron, date)) date.setTime(next(time, DAY_MS));
    else if (!cron.hours.has(date.getUTCHours())) date.setTime(next(time, HOUR_MS));
    else if (!cron.minutes.has(date.getUTCMinutes())) date.setTime(time + MINUTE_MS);
    else return time;
  }
}

function matchesDay({ months, days, weekdays }: Cron, date: Date): boolean {
  if (!months.has(date.getUTCMonth() + 1)) return false;
  return (!days && !weekdays) || !!days?.has(date.getUTCDate()) || !!weekdays?.has(date.getUTCDay());
}
