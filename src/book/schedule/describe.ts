import cronstrue from 'cronstrue';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../base/clock.ts';
import { count } from '../../base/text.ts';
import { localTime } from '../../base/time-zone.ts';
import { parseCron } from './cron.ts';
import type { Schedule } from './schedule.ts';

const UNITS = [
  ['day', DAY_MS],
  ['hour', HOUR_MS],
  ['minute', MINUTE_MS],
] as const;

/** Such as "At 09:00, Monday through Friday (Europe/Prague), at most 5 times". */
export function describeSchedule(schedule: Schedule): string {
  const { intervalMs, cronExpression, timeZone, startsAt, endsAt, maxRunCount } = schedule;
  const at = (time: number): string => localTime(time, timeZone);

  let rhythm: string;
  if (cronExpression !== null) rhythm = `${describeCron(cronExpression)} (${timeZone})`;
  else if (intervalMs !== null && maxRunCount !== 1) {
    rhythm = `Every ${duration(intervalMs).replace(/^1 /, '')}`;
  } else return startsAt === null ? `Once, after ${duration(intervalMs ?? 0)}` : `Once, on ${at(startsAt)}`;

  return [
    rhythm,
    startsAt !== null && `from ${at(startsAt)}`,
    endsAt !== null && `until ${at(endsAt)}`,
    maxRunCount !== null && (maxRunCount === 1 ? 'once' : `at most ${count(maxRunCount, 'time')}`),
  ]
    .filter(Boolean)
    .join(', ');
}

function describeCron(expression: string): string {
  const { plain, days, weekdays, isFixed } = parseCron(expression);
  const words = cronstrue.toString(plain, { use24HourTimeFormat: true, throwExceptionOnParseError: false });
  return isFixed && !days && !weekdays ? `${words}, every day` : words;
}

function duration(ms: number): string {
  const [unit, unitMs] = UNITS.find(([, size]) => ms % size === 0) ?? ['second', SECOND_MS];
  return count(ms / unitMs, unit);
}
