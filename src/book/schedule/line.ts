import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../base/clock.ts';
import { checkTimeZone } from '../../base/time-zone.ts';
import { quote } from '../mistake.ts';
import { parseCron, weekdayNamed } from './cron.ts';
import { badSchedule } from './refusal.ts';
import { checkInterval } from './schedule.ts';
import { parseTime } from './time.ts';

/** One of the first three is set. Without a zone, it is the reader's to choose. */
export interface ScheduleLine {
  intervalMs: number | null;
  cronExpression: string | null;
  /** As written, since the zone to read it in may not be known yet. */
  startsAt: string | null;
  timeZone: string | null;
}

const MAX_LINE_CHARS = 500;
const ZONE = /^\(?([a-z]{2,}\/[a-z][\w+/-]*|utc|gmt)\)?$/i;
const VAGUE_ZONE = /^([A-Z]{1,3}[SDE]T|(UTC|GMT)[+-]\d[\d:]*)$/;

const DAYS = '(?:every |on )?(?<days>(?:da|week|mon|tue|wed|thu|fri|sat|sun)[a-z ,–-]*?)';
const TIME = '(?:at )?(?<time>\\d[\\d:.]*(?: ?[ap]\\.?m)?|noon|midnight)';
const DAYS_THEN_TIME = new RegExp(`^${DAYS},? ${TIME}$`);
/** "2 days" is not two o'clock. */
const TIME_THEN_DAYS = new RegExp(`^(?![\\d.]+ \\w+$)${TIME},? ${DAYS}$`);

const UNITS: [RegExp, number][] = [
  [/^(s|secs?|seconds?)$/, SECOND_MS],
  [/^(m|mins?|minutes?)$/, MINUTE_MS],
  [/^(h|hrs?|hours?)$/, HOUR_MS],
  [/^(d|days?)$/, DAY_MS],
  [/^(w|weeks?)$/, 7 * DAY_MS],
];

const DAY_GROUPS = new Map([
  ['day', '*'],
  ['weekday', '1-5'],
  ['weekend', '0,6'],
]);

/** A schedule as people write it: `every 90 minutes`, `every weekday at 9:00`, cron or a date, and then any zone. */
export function parseScheduleLine(text: string): ScheduleLine {
  if (text.length > MAX_LINE_CHARS) {
    throw badSchedule('This schedule is too long. Put the message on the lines below it.');
  }

  const words = text
    .replace(/["'`“”‘’]|\.\s*$/g, '')
    .trim()
    .split(/\s+/);
  const last = words.at(-1) ?? '';
  const zone = words.length > 1 ? ZONE.exec(last)?.[1] : undefined;
  if (zone) words.pop();
  else if (words.length > 1 && VAGUE_ZONE.test(last)) {
    throw badSchedule(`${quote(last)} may mean several time zones. Use a name such as Europe/Prague or UTC.`);
  }

  const city =
    !zone &&
    /^\p{Lu}\p{Ll}{3,}$/u.test(last) &&
    Intl.supportedValuesOf('timeZone').find((name) => name.endsWith(`/${last}`));
  if (city) throw badSchedule(`${quote(last)} is not the whole name of a time zone. Write ${city}.`);

  const none = { intervalMs: null, cronExpression: null, startsAt: null };
  return { ...none, ...readTiming(words.join(' ')), timeZone: zone ? checkTimeZone(zone) : null };
}

/** How a line says that it repeats, without its zone. Nothing for a single time. */
export function wordingOf(text: string | undefined): string | undefined {
  if (text === undefined) return undefined;
  const { startsAt, timeZone } = parseScheduleLine(text);
  return startsAt ? undefined : text.trim().replace(timeZone ? /\s+\S+$/ : '', '');
}

/** Brings the usual ways to say a repeat into one: `every DAYS at TIME`, or `every INTERVAL`. */
function plainly(text: string): string {
  const words = text
    .toLowerCase()
    .replace(/\beach /, 'every ')
    .replace(/^hourly$/, 'every hour');
  const { days, time } = (DAYS_THEN_TIME.exec(words) ?? TIME_THEN_DAYS.exec(words))?.groups ?? {};
  return days ? `every ${days.replace('daily', 'day')} at ${time}` : words;
}

function readTiming(text: string): Partial<ScheduleLine> {
  const lower = plainly(text);

  const startsAt = /^(?:once )?(?:at |on )?(\d{4}-.*)$/i.exec(text)?.[1]?.replace(/ at /i, ' ');
  if (startsAt) {
    parseTime(startsAt, 'UTC');
    return { startsAt };
  }

  const [, days = 'day', time] = /^(?:every (.+)|daily) at (.+)$/.exec(lower) ?? [];
  if (!time && lower.startsWith('every ')) return { intervalMs: readInterval(lower.slice('every '.length)) };
  if (!time && !/^[\d*@]/.test(text)) throw unknown(text);

  const cronExpression = time ? `${readTimeOfDay(time)} * * ${readDays(days)}` : text;
  parseCron(cronExpression);
  return { cronExpression };
}

/** `hour`, `90 minutes`, `1.5h` or `1 hour and 30 minutes`. */
function readInterval(text: string): number {
  const parts = /^\d/.test(text) ? text.split(/(?<=[a-z]),? ?(?:and )?(?=\d)/) : [`1${text}`];
  let intervalMs = 0;

  for (const part of parts) {
    const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([a-z]+)$/.exec(part) ?? [];
    if (/^(month|year)s?$/.test(unit)) {
      throw badSchedule(
        'Months and years differ in length. Use a cron expression, such as "0 9 1 * *" or "@monthly".',
      );
    }

    const unitMs = UNITS.find(([pattern]) => pattern.test(unit))?.[1];
    if (!unitMs) throw unknown(`every ${text}`);
    intervalMs += Math.round(Number(amount) * unitMs);
  }

  checkInterval(intervalMs, true);
  return intervalMs;
}

/** The minute and hour fields for `9`, `17:30` or `5:30 pm`. */
function readTimeOfDay(text: string): string {
  const clock = text.replace(/^noon$/, '12').replace(/^midnight$/, '0');
  const [, hourText, minute = 0, half] = /^(\d\d?)(?:[:.]([0-5]\d))? ?(?:([ap])\.?m)?$/.exec(clock) ?? [];
  const hour = Number(hourText);

  if (!(half ? hour >= 1 && hour <= 12 : hour <= 23)) {
    throw badSchedule(`${quote(text)} is not a time of day. Write one such as "17:30" or "5:30 pm".`);
  }
  return `${Number(minute)} ${half ? (hour % 12) + (half === 'p' ? 12 : 0) : hour}`;
}

/** The weekday field for `day`, `weekday`, `monday to thursday` or `tuesday and friday`. */
function readDays(text: string): string {
  const dayOf = (name: string): number => {
    const day = weekdayNamed(name.replace(/days$/, 'day'));
    if (day !== undefined) return day;
    throw badSchedule(`${quote(name)} is no day of the week. Name days, or write "day" or "weekday".`);
  };
  const rangeOf = (part: string): string =>
    part
      .split(/ to | through | ?[-–] ?/)
      .map(dayOf)
      .join('-');

  return (
    DAY_GROUPS.get(text.replace(/s$/, '')) ??
    text
      .split(/,? and |, ?/)
      .map(rangeOf)
      .join(',')
  );
}

function unknown(text: string): Error {
  return badSchedule(
    `${quote(text)} is not a schedule. Write one such as "every 90 minutes", "every weekday at 9:00", "0 9 * * 1-5" or "2027-03-01 09:00".`,
  );
}
