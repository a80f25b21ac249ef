import { MINUTE_MS } from '../../base/clock.ts';
import { quote } from '../mistake.ts';
import { badSchedule } from './refusal.ts';
import { instantOf } from './zone.ts';

const TIME =
  /^(\d{4}-\d\d-\d\d)(?:(?:T|\s+)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s*(?:(Z)|([+-])([01]\d)(?::?([0-5]\d))?)?)?$/i;

/** An ISO 8601 time. With no offset it is read in the zone, and a date alone is the start of that day. */
export function parseTime(text: string, timeZone: string): number {
  const match = TIME.exec(text.trim());
  if (!match) {
    throw badSchedule(
      `${quote(text)} is not a time. Write it as "2027-03-01 09:00", or as "2027-03-01T09:00:00Z".`,
    );
  }

  const [, date, hour = '0', minute = '00', second = '00', fraction = '', utc, sign, hours, minutes = 0] =
    match;
  const written = `${date}T${hour.padStart(2, '0')}:${minute}:${second}.${fraction.padEnd(3, '0').slice(0, 3)}Z`;
  const wall = Date.parse(written);
  // Date.parse would take 30 February for a day in March.
  if (Number.isNaN(wall) || new Date(wall).toISOString() !== written) {
    throw badSchedule(
      `There is no such date or time as ${quote(text)}. Give the year, then the month, then the day.`,
    );
  }

  if (utc) return wall;
  if (!sign) return instantOf(timeZone, wall);
  return wall - (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS;
}
