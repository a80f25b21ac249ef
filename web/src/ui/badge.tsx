import type { ReactNode } from 'react';
import { classes } from './classes.ts';

export const TONES = {
  neutral: 'bg-hover text-muted',
  accent: 'bg-accent-soft text-accent',
  good: 'bg-good-soft text-good',
  warn: 'bg-warn-soft text-warn',
  bad: 'bg-bad-soft text-bad',
};
export type Tone = keyof typeof TONES;

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <span
      className={classes(
        'inline-flex h-5 shrink-0 items-center gap-1 whitespace-nowrap rounded-md px-1.5 font-medium text-xs tabular-nums',
        TONES[tone],
      )}
    >
      {children}
    </span>
  );
}

const DOTS = {
  neutral: 'bg-faint',
  accent: 'bg-accent',
  good: 'animate-pulse bg-good',
  warn: 'bg-warn',
  bad: 'bg-bad',
};

/** A badge with no room for its words. */
export function Dot({ tone, label }: { tone: Tone; label: string }): ReactNode {
  return (
    <span
      role="img"
      aria-label={label}
      title={label}
      className={classes('mx-1 size-1.5 shrink-0 rounded-full', DOTS[tone])}
    />
  );
}
