import type { ReactNode } from 'react';
import type { ChangeView } from '../../../../src/api.ts';
import { Badge } from '../../ui/badge.tsx';
import { plural } from '../../ui/figures.ts';

const STATES = {
  open: <Badge tone="accent">To review</Badge>,
  taken: <Badge>Taken</Badge>,
  published: <Badge>Published</Badge>,
  merged: <Badge tone="good">Merged</Badge>,
  discarded: <Badge>Discarded</Badge>,
};

export function isActive({ state }: ChangeView): boolean {
  return state !== 'merged' && state !== 'discarded';
}

export function Status({ change }: { change: ChangeView }): ReactNode {
  const { state, base, conflicts, totals, uncommitted, publication } = change;
  if (!isActive(change)) return STATES[state];

  return (
    <>
      {STATES[state]}
      {totals.commits > 0 && conflicts?.length === 0 && <Badge tone="good">Merges cleanly</Badge>}
      {!!conflicts?.length && <Badge tone="bad">Conflicts with {base}</Badge>}
      {conflicts === null && <Badge tone="warn">May not merge</Badge>}
      {uncommitted.length > 0 && <Badge tone="warn">{plural(uncommitted.length, 'uncommitted file')}</Badge>}
      {publication?.state === 'failed' && <Badge tone="bad">Publishing failed</Badge>}
    </>
  );
}

export function Counts({ added, removed }: { added: number; removed: number }): ReactNode {
  return (
    <span className="shrink-0 text-xs tabular-nums">
      <span className="text-good">+{added.toLocaleString('en')}</span>{' '}
      <span className="text-bad">−{removed.toLocaleString('en')}</span>
    </span>
  );
}
