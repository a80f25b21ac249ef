import type { PlanView } from '../../../../src/api.ts';
import { everyOf, wallTimeIn } from './times.ts';

/** What the form holds. With no `schedule`, the plan is the single time `startsAt`. */
export type Timing = Record<'schedule' | 'timeZone' | 'startsAt' | 'endsAt' | 'maxRunCount', string>;

export const NO_TIMING: Timing = { schedule: '', timeZone: '', startsAt: '', endsAt: '', maxRunCount: '' };

export function timingOf({
  schedule,
  intervalMs,
  cronExpression,
  timeZone,
  startsAt,
  endsAt,
  maxRunCount,
}: PlanView): Timing {
  return {
    schedule: schedule ?? cronExpression ?? (intervalMs ? everyOf(intervalMs) : ''),
    timeZone,
    startsAt: wallTimeIn(startsAt, timeZone),
    endsAt: wallTimeIn(endsAt, timeZone),
    maxRunCount: String(maxRunCount ?? ''),
  };
}

/** The API's fields for what differs from `before`, so that an edit of the message moves no slot. */
export function fieldsOf(timing: Timing, before = NO_TIMING): object {
  const { schedule, timeZone, startsAt, endsAt, maxRunCount } = timing;
  const differs = (name: keyof Timing): boolean => timing[name] !== before[name];
  const repeat = schedule.trim() ? { schedule } : { intervalMs: null, cronExpression: null };

  return {
    ...(differs('schedule') && repeat),
    ...(differs('timeZone') && { timeZone, startsAt, endsAt }),
    ...(differs('startsAt') && { startsAt }),
    ...(differs('endsAt') && { endsAt }),
    ...(differs('maxRunCount') && { maxRunCount: maxRunCount ? Number(maxRunCount) : null }),
  };
}
