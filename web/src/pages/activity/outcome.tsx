import type { ReactNode } from 'react';
import { Badge, type Tone } from '../../ui/badge.tsx';

const TONES: Record<string, Tone> = {
  answered: 'good',
  fired: 'good',
  running: 'accent',
  waiting: 'warn',
  held: 'warn',
  parked: 'warn',
  capped: 'warn',
  deferred: 'warn',
  missed: 'warn',
  paused: 'warn',
  failed: 'bad',
  error: 'bad',
  refused: 'bad',
  lost: 'bad',
};

/** The state or outcome of a turn, attempt, plan or slot. */
export function Outcome({ state }: { state: string }): ReactNode {
  return <Badge tone={TONES[state]}>{state.charAt(0).toUpperCase() + state.slice(1)}</Badge>;
}
