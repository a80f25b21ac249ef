import { quote } from '../mistake.ts';
import { badSchedule } from './refusal.ts';

// Our own, since the libraries refuse `5/15`, take six fields, and have other rules for a change of the clocks.

export interface Cron {
  /** Five fields, with no macro and with numbers for names. */
  plain: string;
  minutes: Set<number>;
  hours: Set<number>;
  /** `null` where the field does not restrict. A day that matches either of the two counts. */
  days: Set<number> | null;
  weekdays: Set<number> | null;
  months: Set<number>;
  /** It names times of day, each due once a day whatever the clocks do. Wildcards follow real time instead. */
  isFixed: boolean;
}

interface Field {
  noun: string;
  min: number;
  max: number;
  names?: string[];
}

const MONTHS = 'january february march april may june july august september october november december';
const LONGEST_MONTHS = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

const MINUTE: Field = { noun: 'minute', min: 0, max: 59 };
const HOUR: Field = { noun: 'hour', min: 0, max: 23 };
const DAY: Field = { noun: 'day of the month', min: 1, max: 31 };
const MONTH: Field = { noun: 'month', min: 1, max: 12, names: MONTHS.split(' ') };
const WEEKDAY: Field = {
  noun: 'weekday',
  min: 0,
  max: 7,
  names: ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'],
};

const MACROS = new Map([
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['@monthly', '0 0 1 * *'],
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
]);

const MAX_CRON_CHARS = 500;

export function parseCron(expression: string): Cron {
  const [minute = '', hour = '', day = '', month = '', weekday = ''] = fieldsOf(expression);
  const isOpen = (text: string): boolean => text === '*' || text === '?';

  const hours = valuesOf(hour, HOUR);
  const cron = {
    minutes: valuesOf(minute, MINUTE),
    hours,
    days: isOpen(day) ? null : valuesOf(day, DAY),
    months: valuesOf(month, MONTH),
    weekdays: isOpen(weekday) ? null : new Set([...valuesOf(weekday, WEEKDAY)].map((value) => value % 7)),
    isFixed: !minute.startsWith('*') && !hour.startsWith('*') && hours.size < 24,
    plain: [minute, hour, day, numbered(month, MONTH), numbered(weekday, WEEKDAY)]
      .join(' ')
      .replaceAll('?', '*'),
  };

  const firstDay = Math.min(...(cron.days ?? [1]));
  if (!cron.weekdays && [...cron.months].every((value) => firstDay > (LONGEST_MONTHS[value - 1] ?? 0))) {
    throw badSchedule(
      `${quote(expression)} is never due, since that month has no day ${firstDay}. Correct the date.`,
    );
  }
  return cron;
}

function fieldsOf(expression: string): string[] {
  if (expression.length > MAX_CRON_CHARS) {
    throw badSchedule(`A cron expression may have ${MAX_CRON_CHARS} characters at most. Shorten it.`);
  }

  // A word processor turns a hyphen into a dash.
  const text = expression
    .trim()
    .toLowerCase()
    .replace(/[‐-—−]/g, '-');
  const fields = (MACROS.get(text) ?? text).split(/\s+/);
  if (fields.length === 5) return fields;

  if (text.startsWith('@')) {
    throw badSchedule(`${quote(expression)} is no schedule. Choose from ${[...MACROS.keys()].join(', ')}.`);
  }

  const remedy = fields.length > 5 ? 'Leave out any seconds and years.' : 'Write one such as "0 9 * * 1-5".';
  throw badSchedule(
    `A cron expression has five fields (minute, hour, day, month, weekday), and ${quote(expression)} has ${fields.length}. ${remedy}`,
  );
}

function valuesOf(text: string, field: Field): Set<number> {
  const { noun, min, max } = field;
  const values = new Set<number>();

  for (const part of text.split(',')) {
    const [isValid, first, last, stepText] = /^(?:\*|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(part) ?? [];
    if (!isValid) throw notAValue(part || text, field);

    let from = first ? numberOf(first, field) : min;
    let to = last ? numberOf(last, field) : first && !stepText ? from : max;
    // Sunday is both 0 and 7, so it can stand at either end of a range.
    if (field === WEEKDAY && to < from) [from, to] = [from % 7, to || 7];
    if (to < from) {
      throw badSchedule(
        `The range ${quote(part)} runs backwards. Write it as "${from}-${max},${min}-${to}".`,
      );
    }

    const step = Number(stepText ?? 1);
    if (step < 1 || step > max - min + 1) {
      throw badSchedule(
        `The step in ${quote(part)} does not fit the ${noun} field. Use one from 1 to ${max - min + 1}, or an interval such as "every 90 minutes".`,
      );
    }
    for (let value = from; value <= to; value += step) values.add(value);
  }
  return values;
}

function numberOf(word: string, field: Field): number {
  const value = /^\d+$/.test(word) ? Number(word) : namedValue(word, field);
  if (value === undefined || value < field.min || value > field.max) throw notAValue(word, field);
  return value;
}

/** A name counts from its first three letters on: `thu`, `thurs` and `thursday`. */
function namedValue(word: string, { names = [], min }: Field): number | undefined {
  const index = word.length < 3 ? -1 : names.findIndex((name) => name.startsWith(word));
  return index < 0 ? undefined : index + min;
}

export function weekdayNamed(word: string): number | undefined {
  return namedValue(word, WEEKDAY);
}

function numbered(text: string, field: Field): string {
  return text.replace(/[a-z]+/g, (word) => String(namedValue(word, field)));
}

function notAValue(word: string, { noun, min, max, names }: Field): Error {
  const orName = names ? `, or a name such as "${names[1]?.slice(0, 3)}"` : '';
  return badSchedule(
    `${quote(word)} is no ${noun} in a cron expression. Use a number from ${min} to ${max}${orName}.`,
  );
}
