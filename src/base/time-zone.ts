import { Fault } from './errors.ts';

const formats = new Map<string, Intl.DateTimeFormat>();

export function machineTimeZone(): string {
  return new Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC';
}

/** The zone's proper spelling: `europe/prague` gives `Europe/Prague`. */
export function checkTimeZone(name: string): string {
  try {
    const proper = new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone;
    // Intl would also trade a current name for an old one, such as Asia/Kolkata for Asia/Calcutta.
    return proper.toLowerCase() === name.toLowerCase() || !name.includes('/') ? proper : name;
  } catch {
    const message = `"${name}" is not a time zone. Use a name such as Europe/Prague or UTC.`;
    throw new Fault('invalid', 'unknown_time_zone', message);
  }
}

/** Such as "Mon, 4 Jan 2027, 09:00 (Europe/Prague)". */
export function localTime(epochMs: number, timeZone: string): string {
  let format = formats.get(timeZone);
  if (!format) {
    const date = { weekday: 'short', day: 'numeric', month: 'short', year: 'numeric' } as const;
    format = new Intl.DateTimeFormat('en-GB', { ...date, hour: '2-digit', minute: '2-digit', timeZone });
    formats.set(timeZone, format);
  }
  return `${format.format(epochMs)} (${timeZone})`;
}

/** The server words a notice once, with times in UTC. This puts them for a reader in that zone. */
export function withLocalTimes(text: string, timeZone: string): string {
  return text.replace(/\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z/g, (iso) =>
    Number.isNaN(Date.parse(iso)) ? iso : localTime(Date.parse(iso), timeZone),
  );
}
