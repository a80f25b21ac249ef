import { DAY_MS, MINUTE_MS } from '../../base/clock.ts';
import { parseCron } from './cron.ts';
import { nextCronSlot } from './cron-slots.ts';
import { badSchedule } from './refusal.ts';

/** An interval, a cron expression, or with neither, the single time `startsAt`. */
export interface Schedule {
  intervalMs: number | null;
  cronExpression: string | null;
  timeZone: string;
  startsAt: number | null;
  endsAt: number | null;
  maxRunCount: number | null;
}

export const SHORTEST_REPEAT_MS = MINUTE_MS;
const LONGEST_INTERVAL_MS = 36_525 * DAY_MS;
/** Later times have no four-digit year. */
const LAST_TIME = Date.UTC(9999, 11, 31);
/** Two years of a slot a minute. Counting further would stall the server after a wild jump of the clock. */
const MOST_COUNTED = 1_000_000;

export function isSingle({ intervalMs, cronExpression, maxRunCount }: Schedule): boolean {
  return maxRunCount === 1 || (intervalMs === null && cronExpression === null);
}

export function checkSchedule(schedule: Schedule): void {
  const { intervalMs, cronExpression, startsAt, endsAt } = schedule;

  if (intervalMs !== null && cronExpression !== null) {
    throw badSchedule('A plan has an interval or a cron expression, never both. Leave one out.');
  }
  if (intervalMs === null && cronExpression === null && startsAt === null) {
    throw badSchedule('The plan says no time. Say when it starts, or how it repeats.');
  }
  if (startsAt !== null && endsAt !== null && endsAt < startsAt) {
    throw badSchedule('The plan would end before it starts. Correct one of the two times.');
  }

  if (cronExpression !== null) parseCron(cronExpression);
  if (intervalMs !== null) checkInterval(intervalMs, !isSingle(schedule));
}

export function checkInterval(intervalMs: number, repeats: boolean): void {
  if (repeats && intervalMs < SHORTEST_REPEAT_MS) {
    throw badSchedule('The shortest repeat is 60 seconds (60000 ms). Choose a longer interval.');
  }
  if (intervalMs > LONGEST_INTERVAL_MS) {
    throw badSchedule('The longest interval is 100 years. Choose a shorter one.');
  }
}

/** The first slot of a schedule that is set now, if it has one. */
export function firstSlot(schedule: Schedule, now: number): number | null {
  const { intervalMs, cronExpression, timeZone, startsAt } = schedule;
  const start = startsAt !== null && startsAt > now ? startsAt : null;

  if (cronExpression === null) return bounded(schedule, start ?? (intervalMs && now + intervalMs));
  return bounded(
    schedule,
    nextCronSlot(parseCron(cronExpression), timeZone, start === null ? now : start - 1),
  );
}

/** That slot and all that follow it, whatever `maxRunCount` says: only those that fire count toward it. */
export function* slotsFrom(schedule: Schedule, first: number | null): Generator<number, void> {
  const { intervalMs, cronExpression, timeZone } = schedule;
  const cron = cronExpression === null ? null : parseCron(cronExpression);

  for (let slot = first; slot !== null; ) {
    yield slot;
    slot = bounded(schedule, cron ? nextCronSlot(cron, timeZone, slot) : intervalMs && slot + intervalMs);
  }
}

export interface Elapsed {
  /** How many slots have fallen due, and the last of them. */
  count: number;
  last: number;
  /** The first that is still to come. */
  next: number | null;
}

/** What has become of a schedule whose slot at `dueAt` is now due or past. */
export function elapsedSince(schedule: Schedule, dueAt: number, now: number): Elapsed {
  const { intervalMs, endsAt } = schedule;
  if (intervalMs !== null) {
    const steps = Math.floor((Math.min(now, endsAt ?? now) - dueAt) / intervalMs);
    const last = dueAt + steps * intervalMs;
    return { count: steps + 1, last, next: bounded(schedule, last + intervalMs) };
  }

  let [count, last] = [0, dueAt];
  for (const slot of slotsFrom(schedule, dueAt)) {
    if (slot > now) return { count, last, next: slot };
    if (count === MOST_COUNTED) return { count, last, next: firstSlot(schedule, now) };
    [count, last] = [count + 1, slot];
  }
  return { count, last, next: null };
}

function bounded({ endsAt }: Schedule, slot: number | null): number | null {
  return slot !== null && slot <= Math.min(endsAt ?? LAST_TIME, LAST_TIME) ? slot : null;
}
