import { type ReactNode, useSyncExternalStore } from 'react';
import { Store } from './store.ts';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

const RELATIVE = new Intl.RelativeTimeFormat('en', { style: 'short' });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });
const FULL = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

const ticks = new Store(0);
setInterval(() => ticks.set(ticks.get() + 1), 15_000);

/** In the browser's zone. */
export function fullTime(iso: string): string {
  return FULL.format(new Date(iso));
}

function relativeTime(iso: string): string {
  const ms = Date.parse(iso) - Date.now();
  const size = Math.abs(ms);
  const inUnits = (unitMs: number, unit: Intl.RelativeTimeFormatUnit): string =>
    RELATIVE.format(Math.round(ms / unitMs), unit).replace('.', '');

  if (size < MINUTE_MS) return ms > 5000 ? 'in under a minute' : 'just now';
  if (size < HOUR_MS) return inUnits(MINUTE_MS, 'minute');
  if (size < DAY_MS) return inUnits(HOUR_MS, 'hour');
  return size < 14 * DAY_MS ? inUnits(DAY_MS, 'day') : DATE.format(new Date(iso));
}

/** "5 min ago" or "in 2 hr", kept current, with the full time on hover. */
export function RelativeTime({ time, className }: { time: string; className?: string }): ReactNode {
  const text = useSyncExternalStore(ticks.subscribe, () => relativeTime(time));

  return (
    <time dateTime={time} title={fullTime(time)} className={className}>
      {text}
    </time>
  );
}
