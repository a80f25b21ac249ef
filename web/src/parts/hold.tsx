import { CirclePause, PlugZap } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import type { HoldView } from '../../../src/api.ts';
import { api, withQuery } from '../api/client.ts';
import { useAction } from '../api/queries.ts';
import { useMe } from '../api/session.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';
import { RelativeTime } from '../ui/time.tsx';

const Connect = lazy(async () => ({ default: (await import('./connect.tsx')).Connect }));
const KeyDialog = lazy(async () => ({ default: (await import('./connect.tsx')).KeyDialog }));

export function isNoHarness({ account }: HoldView): boolean {
  return account === 'any harness';
}

/** In the server's own words for it. */
export function subjectOf({ account, model }: HoldView): string {
  return model === null ? account : `${account} (model ${model})`;
}

export function Hold({ hold }: { hold: HoldView }): ReactNode {
  const { isAdmin } = useMe();
  const [isEnteringKey, setEnteringKey] = useState(false);
  const lift = useAction(() =>
    api.delete(withQuery('holds', { account: hold.account, model: hold.model ?? undefined })),
  );
  const liftButton = (
    <Button size="sm" isBusy={lift.isPending} onClick={() => lift.mutate()}>
      {isNoHarness(hold) ? 'Check again' : 'Lift the hold'}
    </Button>
  );

  if (isNoHarness(hold)) {
    return isAdmin ? (
      <Suspense>
        <Connect checkAgain={liftButton} />
      </Suspense>
    ) : (
      <Notice tone="warn" icon={PlugZap}>
        No model is connected yet, so messages wait. Ask an admin to connect one.
      </Notice>
    );
  }

  const actions = isAdmin && (
    <>
      {hold.kind === 'not-signed-in' && hold.account === 'api' && (
        <Button size="sm" onClick={() => setEnteringKey(true)}>
          Enter a new key
        </Button>
      )}
      {liftButton}
    </>
  );

  return (
    <>
      <Notice tone="warn" icon={CirclePause} title={`${subjectOf(hold)} is on hold`} actions={actions}>
        {hold.message}
        {hold.until && (
          <p className="text-muted">
            It is tried again <RelativeTime time={hold.until} />.
          </p>
        )}
      </Notice>
      <Suspense>{isEnteringKey && <KeyDialog onClose={() => setEnteringKey(false)} />}</Suspense>
    </>
  );
}
