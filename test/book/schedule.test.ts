import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { DAY_MS, HOUR_MS, isoTime, MINUTE_MS } from '../../src/base/clock.ts';
import { describeSchedule } from '../../src/book/schedule/describe.ts';
import { parseScheduleLine } from '../../src/book/schedule/line.ts';
import { elapsedSince, firstSlot, type Schedule, slotsFrom } from '../../src/book/schedule/schedule.ts';
import { parseTime } from '../../src/book/schedule/time.ts';

const NONE = { intervalMs: null, cronExpression: null, startsAt: null, endsAt: null, maxRunCount: null };
const cron = (cronExpression: string, timeZone = 'UTC'): Schedule => ({ ...NONE, cronExpression, timeZone });

function slots(schedule: Schedule, after: string, count: number) {
  const times: string[] = [];
  for (const slot of slotsFrom(schedule, firstSlot(schedule, Date.parse(after)))) {
    if (times.push(isoTime(slot).replace(':00.000', '')) === count) break;
  }
  return times;
}

test.each([
  ['0 9 * * 1-5', 'Europe/Berlin', '2026-10-23T07:00Z', ['2026-10-26T08:00Z']],
  ['30 2 * * *', 'America/New_York', '2027-03-14T00:00Z', ['2027-03-14T07:00Z', '2027-03-15T06:30Z']],
  ['30 1 * * *', 'America/New_York', '2026-11-01T00:00Z', ['2026-11-01T05:30Z', '2026-11-02T06:30Z']],
  ['30 1 * * *', 'America/New_York', '2026-11-01T06:10Z', ['2026-11-02T06:30Z']],
  ['30 * * * *', 'America/New_York', '2026-11-01T05:00Z', ['2026-11-01T05:30Z', '2026-11-01T06:30Z']],
  ['0 0 29 FEB *', 'Europe/Prague', '2096-03-01T00:00Z', ['2104-02-28T23:00Z']],
  ['0 0 13 * Friday', 'UTC', '2027-01-08T00:00Z', ['2027-01-13T00:00Z', '2027-01-15T00:00Z']],
  ['5/15 * * * *', 'UTC', '2027-01-01T00:40Z', ['2027-01-01T00:50Z', '2027-01-01T01:05Z']],
  ['0 0 * * sat-sun', 'UTC', '2027-01-02T00:00Z', ['2027-01-03T00:00Z', '2027-01-09T00:00Z']],
  ['0 0 * * 7', 'UTC', '2027-01-01T00:00Z', ['2027-01-03T00:00Z']],
  ['@Daily', 'Asia/Kolkata', '2027-01-01T00:00Z', ['2027-01-01T18:30Z']],
])('%s in %s after %s is due at %j', (expression, zone, after, expected) => {
  expect(slots(cron(expression, zone), after, expected.length)).toEqual(expected);
});

test('a slot exactly at startsAt or endsAt counts', () => {
  const bounds = { startsAt: Date.parse('2027-02-01T09:00Z'), endsAt: Date.parse('2027-02-02T09:00Z') };
  for (const rhythm of [{ cronExpression: '0 9 * * *' }, { intervalMs: DAY_MS }]) {
    const schedule = { ...NONE, timeZone: 'UTC', ...bounds, ...rhythm };
    expect(slots(schedule, '2027-01-01T00:00Z', 5)).toEqual(['2027-02-01T09:00Z', '2027-02-02T09:00Z']);
  }
});

test('the slots of a gap are counted, up to the end of the plan', () => {
  const endsAt = 5 * HOUR_MS;
  for (const hourly of [cron('0 * * * *'), { ...NONE, timeZone: 'UTC', intervalMs: HOUR_MS }]) {
    expect(elapsedSince(hourly, 0, 2.5 * HOUR_MS)).toEqual({
      count: 3,
      last: 2 * HOUR_MS,
      next: 3 * HOUR_MS,
    });
    expect(elapsedSince({ ...hourly, endsAt }, 0, DAY_MS)).toEqual({ count: 6, last: endsAt, next: null });
  }
});

describe('against a minute-by-minute reference', () => {
  const CHANGES = [
    ['America/New_York', '2027-03-14T07:00Z'],
    ['America/New_York', '2026-11-01T06:00Z'],
    ['Australia/Lord_Howe', '2026-10-03T15:30Z'],
    ['Australia/Lord_Howe', '2027-04-03T15:00Z'],
    ['America/Santiago', '2024-09-08T04:00Z'],
    ['America/Santiago', '2024-04-07T03:00Z'],
    ['America/Havana', '2024-11-03T05:00Z'],
    ['Pacific/Apia', '2011-12-30T10:00Z'],
    ['Asia/Kathmandu', '2028-02-29T18:15Z'],
  ] as const;

  /** A field's text, and whether a value matches it. */
  const field = (values: number[]) =>
    fc.oneof(
      fc.constant({ text: '*', has: (_: number) => true }),
      fc
        .subarray(values, { minLength: 1 })
        .map((some) => ({ text: some.join(), has: (n: number) => some.includes(n) })),
    );
  const stepped = (step: number) => fc.constant({ text: `*/${step}`, has: (n: number) => n % step === 0 });

  test.each(CHANGES)('slots in %s around %s agree', (timeZone, change) => {
    const format = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' });
    const minutes = Array.from({ length: 4 * 24 * 60 }, (_, index) => {
      const instant = Date.parse(change) - 2 * DAY_MS + index * MINUTE_MS;
      return { instant, wall: Date.parse(`${format.format(instant).replace(' ', 'T')}Z`) };
    });
    const end = minutes.at(-1)?.instant ?? 0;

    const property = fc.property(
      fc.oneof(field([0, 15, 30, 59]), stepped(20)),
      fc.oneof(field([0, 1, 2, 3, 23]), stepped(2)),
      field([1, 3, 4, 7, 8, 14, 29, 30, 31]),
      field([0, 1, 5, 6]),
      fc.integer({ min: -DAY_MS, max: 2 * HOUR_MS }),
      (minute, hour, day, weekday, lead) => {
        const matches = (wall: number) => {
          const date = new Date(wall);
          const days = [day.has(date.getUTCDate()), weekday.has(date.getUTCDay())];
          const isDay = day.text === '*' || weekday.text === '*' ? days.every(Boolean) : days.some(Boolean);
          return isDay && minute.has(date.getUTCMinutes()) && hour.has(date.getUTCHours());
        };

        // A fixed time is due when the clocks first reach or pass it, and a wildcard whenever they show it.
        const isFixed = !`${minute.text}${hour.text}`.includes('*');
        const after = Date.parse(change) + lead;
        let reached = minutes[0]?.wall ?? 0;
        const expected = minutes.filter(({ instant, wall }) => {
          let isDue = !isFixed && matches(wall);
          for (; isFixed && reached <= wall; reached += MINUTE_MS) isDue ||= matches(reached);
          return isDue && instant > after;
        });

        const schedule = {
          ...cron(`${minute.text} ${hour.text} ${day.text} * ${weekday.text}`, timeZone),
          endsAt: end,
        };
        expect([...slotsFrom(schedule, firstSlot(schedule, after))]).toEqual(
          expected.map(({ instant }) => instant),
        );
      },
    );
    fc.assert(property, { seed: 4, numRuns: 60 });
  });
});

test.each([
  ['every 90 minutes', { intervalMs: 90 * MINUTE_MS }],
  ['Every hour.', { intervalMs: HOUR_MS }],
  ['every 1h30m', { intervalMs: 90 * MINUTE_MS }],
  ['every 1 hour and 30 minutes', { intervalMs: 90 * MINUTE_MS }],
  ['0 2  * * 1-5\teurope/prague', { cronExpression: '0 2 * * 1-5', timeZone: 'Europe/Prague' }],
  ['“0 9 * jan MON–fri”', { cronExpression: '0 9 * jan MON–fri', timeZone: null }],
  ['0 9 * * SAT', { cronExpression: '0 9 * * SAT' }],
  ['0 9 * * mon/2', { cronExpression: '0 9 * * mon/2' }],
  ['@daily UTC', { cronExpression: '@daily', timeZone: 'UTC' }],
  ['every monday to thursday at noon', { cronExpression: '0 12 * * 1-4' }],
  ['weekdays at 7:30', { cronExpression: '30 7 * * 1-5' }],
  ['on Mondays and Fridays, 5 pm', { cronExpression: '0 17 * * 1,5' }],
  ['at 9 each day UTC', { cronExpression: '0 9 * * *', timeZone: 'UTC' }],
  ['7:30 weekdays', { cronExpression: '30 7 * * 1-5' }],
  ['hourly', { intervalMs: HOUR_MS }],
  ['every weekday at 9', { cronExpression: '0 9 * * 1-5' }],
  ['every Monday and Thurs at 5:30 pm', { cronExpression: '30 17 * * 1,4' }],
  ['daily at 12am (Asia/Tokyo)', { cronExpression: '0 0 * * *', timeZone: 'Asia/Tokyo' }],
  ['at 2027-03-01 9:00 Europe/Prague', { startsAt: '2027-03-01 9:00', timeZone: 'Europe/Prague' }],
])('the line %j is read', (line, expected) => {
  expect(parseScheduleLine(line)).toMatchObject(expected);
});

test.each([
  ['0 0 9 * * *', 'has 6'],
  ['0 9 * *', 'has 4'],
  ['0 0 31 2 *', 'never due'],
  ['60 * * * *', '"60" is no minute'],
  ['0 9 L * *', '"l" is no day of the month'],
  ['0 9 * * 1,,2', 'is no weekday'],
  ['0 22-2 * * *', '"22-23,0-2"'],
  ['*/90 * * * *', 'every 90 minutes'],
  ['*/0 * * * *', 'step'],
  ['2 days', 'has 2'],
  ['@reboot', '@daily'],
  ['every 30 seconds', '60 seconds'],
  ['every 2 months', 'differ in length'],
  ['every 5', 'is not a schedule'],
  ['every monday', 'is not a schedule'],
  ['every day at 13pm', 'not a time of day'],
  ['every 2 days at 9', 'no day of the week'],
  ['0 9 * * * Europe/Praha', 'not a time zone'],
  ['0 9 * * * UTC+2', 'several time zones'],
  ['0 9 * * * CST', 'several time zones'],
  ['2027-02-30 09:00', 'no such date'],
  ['tomorrow', 'is not a schedule'],
  ['', 'is not a schedule'],
])('the line %j is refused with %j', (line, cause) => {
  expect(() => parseScheduleLine(line)).toThrow(cause);
});

test.each([
  ['2027-07-01 09:00', '2027-07-01T13:00:00.000Z'],
  ['2027-07-01', '2027-07-01T04:00:00.000Z'],
  ['2027-07-01t09:00:00.123456z', '2027-07-01T09:00:00.123Z'],
  ['2027-07-01T09:00-0330', '2027-07-01T12:30:00.000Z'],
  ['2027-03-14T02:30', '2027-03-14T07:00:00.000Z'],
  ['2026-11-01T01:30', '2026-11-01T05:30:00.000Z'],
])('in New York, %s is %s', (text, expected) => {
  expect(isoTime(parseTime(text, 'America/New_York'))).toBe(expected);
});

test.each([
  [cron('0 9 * * Monday-FRI', 'Europe/Prague'), 'At 09:00, Monday through Friday (Europe/Prague)'],
  [cron('0 9 * * mon-sun'), 'At 09:00, Monday through Sunday (UTC)'],
  [cron('@daily'), 'At 00:00, every day (UTC)'],
  [{ ...NONE, timeZone: 'UTC', intervalMs: HOUR_MS, maxRunCount: 3 }, 'Every hour, at most 3 times'],
  [{ ...NONE, timeZone: 'UTC', intervalMs: 90 * MINUTE_MS, maxRunCount: 1 }, 'Once, after 90 minutes'],
])('a schedule is put in plain words', (schedule, words) => {
  expect(describeSchedule(schedule)).toBe(words);
});
