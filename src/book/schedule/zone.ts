import { DAY_MS, SECOND_MS } from '../../base/clock.ts';

// A *wall* time is what a zone's clocks show, written as if it were UTC. An *instant* is epoch milliseconds.

const WEEK_MS = 7 * DAY_MS;
const REMEMBERED_DAYS = 64;

interface Zone {
  format: Intl.DateTimeFormat;
  /** Intl is slow, so this keeps the offsets at which recently used days begin. */
  dayStarts: Map<number, number>;
}

const zones = new Map<string, Zone>();

/** How far the zone's clocks are ahead of UTC at that instant. */
export function offsetAt(timeZone: string, instant: number): number {
  if (timeZone === 'UTC') return 0;

  let zone = zones.get(timeZone);
  if (!zone) {
    const format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
    zone = { format, dayStarts: new Map() };
    zones.set(timeZone, zone);
  }

  const day = Math.floor(instant / DAY_MS);
  const offset = offsetOnDay(zone, day);
  return offset === offsetOnDay(zone, day + 1) ? offset : readOffset(zone, instant);
}

function offsetOnDay(zone: Zone, day: number): number {
  let offset = zone.dayStarts.get(day);
  if (offset === undefined) {
    if (zone.dayStarts.size >= REMEMBERED_DAYS) zone.dayStarts.clear();
    offset = readOffset(zone, day * DAY_MS);
    zone.dayStarts.set(day, offset);
  }
  return offset;
}

function readOffset({ format }: Zone, instant: number): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(format.format(instant)) ?? [];
  const size = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * SECOND_MS;
  return sign === '-' ? -size : size;
}

/** The first instant after `from`, up to `to`, at which the zone's offset is no longer `offset`. */
export function firstChange(timeZone: string, offset: number, from: number, to: number): number | null {
  for (let before = from; before < to; before += WEEK_MS) {
    let after = Math.min(before + WEEK_MS, to);
    if (offsetAt(timeZone, after) === offset) continue;

    while (after - before > 1) {
      const middle = Math.floor((before + after) / 2);
      if (offsetAt(timeZone, middle) === offset) before = middle;
      else after = middle;
    }
    return after;
  }
  return null;
}

/** When the clocks first show that time. For one that they skip, it is the moment that they have skipped it. */
export function instantOf(timeZone: string, wall: number): number {
  const earlier = offsetAt(timeZone, wall - DAY_MS);
  const change = firstChange(timeZone, earlier, wall - DAY_MS, wall - earlier);
  return change === null ? wall - earlier : Math.max(change, wall - offsetAt(timeZone, change));
}
