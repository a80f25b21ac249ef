import { lazy, type ReactNode, Suspense } from 'react';
import type { ChangeView } from '../../../src/api.ts';

const ChangeCard = lazy(async () => ({ default: (await import('../pages/changes/card.tsx')).ChangeCard }));

/** Loads nothing until there is a change to show. */
export function Changes({ changes }: { changes: ChangeView[] }): ReactNode {
  return (
    <Suspense>
      {changes.map((change) => (
        <ChangeCard key={change.id} change={change} />
      ))}
    </Suspense>
  );
}
