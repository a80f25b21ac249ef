import type { Budget } from '../../book/definition.ts';
import { instantOf, offsetAt } from '../../book/schedule/zone.ts';

/** The calendar day, week or month around that instant. A week begins on Monday. */
export function periodAround(
  period: Budget['period'],
  timeZone: string,
  instant: number,
): { start: number; end: number } {
  const wall = new Date(instant + offsetAt(timeZone, instant));
  const [year, month, day] = [wall.getUTCFullYear(), wall.getUTCMonth(), wall.getUTCDate()];
  const monday = day - ((wall.getUTCDay() + 6) % 7);

  const startOf = (later: number): number => {
    if (period === 'month') return instantOf(timeZone, Date.UTC(year, month + later, 1));
    return instantOf(timeZone, Date.UTC(year, month, period === 'week' ? monday + 7 * later : day + later));
  };
  return { start: startOf(0), end: startOf(1) };
}
