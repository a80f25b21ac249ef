import * as z from 'zod';
import { storable } from '../../base/text.ts';
import { checkTimeZone } from '../../base/time-zone.ts';
import { HISTORY_MODES } from '../../book/definition.ts';
import { parseCron } from '../../book/schedule/cron.ts';
import { parseScheduleLine } from '../../book/schedule/line.ts';
import { badSchedule } from '../../book/schedule/refusal.ts';
import { checkSchedule, type Schedule } from '../../book/schedule/schedule.ts';
import { parseTime } from '../../book/schedule/time.ts';
import type { Plan } from './plan.ts';

const MAX_MESSAGE_CHARS = 20_000;

/** What is absent is kept, and `null` or `""` clears. */
export const ScheduleFields = z.object({
  intervalMs: z.int().positive().nullish().describe('Repeat at this interval, of at least 60000'),
  cronExpression: z.string().nullish().describe('Or repeat by five cron fields, such as "0 9 * * 1-5"'),
  timeZone: z.string().nullish().describe("Such as Europe/Prague. By default, the user's"),
  startsAt: z
    .string()
    .nullish()
    .describe('ISO 8601, read in the time zone if it has no offset. Alone, it is a single wake-up'),
  endsAt: z.string().nullish().describe('No wake-up comes after this time'),
  maxRunCount: z.int().positive().nullish().describe("The most wake-ups in the plan's life"),
});
export type ScheduleFields = z.infer<typeof ScheduleFields>;

/** How a plan's wake-ups are answered. What is absent is kept, and `null` clears. */
export const UsingFields = z.object({
  model: z
    .string()
    .trim()
    .regex(/^\S{0,200}$/, "A model's name is one word")
    .nullish()
    .describe('Only if another model was asked for'),
  history: z.enum(HISTORY_MODES).nullish().describe("Whether a wake-up sees the plan's last reports"),
});
export type UsingFields = z.infer<typeof UsingFields>;

export function applyUsing(
  base: Pick<Plan, 'model' | 'history'>,
  { model = base.model, history = base.history }: UsingFields,
): Pick<Plan, 'model' | 'history'> {
  return { model: model || null, history: history ?? 'recent' };
}

export const PlanMessage = z.string().trim().min(1).max(MAX_MESSAGE_CHARS).overwrite(storable);

export function emptySchedule(timeZone: string): Schedule {
  return {
    intervalMs: null,
    cronExpression: null,
    timeZone,
    startsAt: null,
    endsAt: null,
    maxRunCount: null,
  };
}

/** The checked schedule that the fields make of `base`. `defaultZone` stands in for a zone that they clear. */
export function applyFields(base: Schedule, fields: ScheduleFields, defaultZone: string): Schedule {
  const read = <T>(text: string | null | undefined, kept: T, parse: (text: string) => T): T | null => {
    if (text === undefined) return kept;
    return text?.trim() ? parse(text.trim()) : null;
  };

  const timeZone = read(fields.timeZone, base.timeZone, checkTimeZone) ?? defaultZone;
  const readTime = (text: string): number => parseTime(text, timeZone);
  // Each of the two ways to repeat replaces the other.
  const { intervalMs = fields.cronExpression?.trim() ? null : base.intervalMs } = fields;
  const keptCron = fields.intervalMs ? null : base.cronExpression;

  const schedule = {
    intervalMs,
    cronExpression: read(fields.cronExpression, keptCron, (text) => text.replace(/\s+/g, ' ')),
    timeZone,
    startsAt: read(fields.startsAt, base.startsAt, readTime),
    endsAt: read(fields.endsAt, base.endsAt, readTime),
    maxRunCount: fields.maxRunCount === undefined ? base.maxRunCount : fields.maxRunCount,
  };
  checkSchedule(schedule);
  return schedule;
}

/** The fields, with a schedule line such as `every 2 hours` spelled out among them. */
export function withLine(fields: ScheduleFields, line: string | undefined): ScheduleFields {
  if (line === undefined) return fields;

  const { intervalMs, cronExpression, startsAt, timeZone } = parseScheduleLine(line);
  if (fields.intervalMs || fields.cronExpression || (startsAt && fields.startsAt)) {
    throw badSchedule('The schedule is given twice, as a line and as fields. Leave one out.');
  }
  if (timeZone && fields.timeZone && timeZone !== checkTimeZone(fields.timeZone)) {
    throw badSchedule(`There are two time zones, ${timeZone} and ${fields.timeZone}. Leave one out.`);
  }

  return {
    ...fields,
    intervalMs,
    cronExpression,
    ...(startsAt && { startsAt }),
    ...(timeZone && { timeZone }),
  };
}

/** Whether the two have the same slots, however they were written. */
export function isSameSchedule(a: Schedule, b: Schedule): boolean {
  const keyOf = ({ intervalMs, cronExpression, timeZone, startsAt, endsAt, maxRunCount }: Schedule): string =>
    [
      intervalMs,
      cronExpression && [parseCron(cronExpression).plain, timeZone],
      startsAt,
      endsAt,
      maxRunCount,
    ].join();
  return keyOf(a) === keyOf(b);
}
