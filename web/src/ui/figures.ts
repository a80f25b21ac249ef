export { dollars } from '../../../src/api.ts';

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export function compact(amount: number): string {
  return COMPACT.format(amount);
}

export function plural(amount: number, noun: string): string {
  return `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;
}

/** Follows a cost that is not what will be billed. */
export function estimateNote(estimate: string | undefined): string {
  if (!estimate) return '';
  return estimate === 'subscription' ? ' (estimate, on a subscription)' : ' (price unknown, counted high)';
}

export function fileSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), 4);
  const amount = bytes / 1000 ** power;
  return `${amount.toFixed(power > 0 && amount < 10 ? 1 : 0)} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

export function timeBetween(from: string, to: string): string {
  const ms = Math.max(Date.parse(to) - Date.parse(from), 0);
  const minutes = Math.floor(ms / 60_000);

  if (ms < 1000) return `${ms} ms`;
  if (minutes === 0) return `${(ms / 1000).toFixed(1)} s`;
  return minutes < 60
    ? `${minutes} min ${Math.floor(ms / 1000) % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
