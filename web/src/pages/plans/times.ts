export interface Preview {
  times: string[];
  description: string;
  timeZone: string;
}

/** Such as "Mon, Jan 4, 9:00 AM GMT+1". */
export function timeIn(iso: string, timeZone: string): string {
  const date = new Date(iso);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : 'numeric';
  const day = { weekday: 'short', month: 'short', day: 'numeric', year } as const;
  return date.toLocaleString(undefined, {
    ...day,
    hour: 'numeric',
    minute: '2-digit',
    timeZone,
    timeZoneName: 'short',
  });
}

/** As the value of a `datetime-local` input. */
export function wallTimeIn(iso: string | null, timeZone: string): string {
  if (!iso) return '';
  return new Date(iso)
    .toLocaleString('sv-SE', { dateStyle: 'short', timeStyle: 'short', timeZone })
    .replace(' ', 'T');
}

/** An interval as a book would give it. */
export function everyOf(intervalMs: number): string {
  const units = Object.entries({ day: 86_400_000, hour: 3_600_000, minute: 60_000 });
  const [unit, ms] = units.find(([, length]) => intervalMs % length === 0) ?? ['second', 1000];
  const amount = intervalMs / ms;
  return `every ${amount} ${unit}${amount === 1 ? '' : 's'}`;
}
