import { CloudOff } from 'lucide-react';
import type { ReactNode } from 'react';
import type { OutageView } from '../../../src/api.ts';
import { api } from '../api/client.ts';
import { useAction } from '../api/queries.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';
import { RelativeTime } from '../ui/time.tsx';

export function Outage({ outage }: { outage: OutageView }): ReactNode {
  const { harness, model, turns, message, until } = outage;
  const retry = useAction(() => api.post('outages/retry'));

  return (
    <Notice
      tone="warn"
      icon={CloudOff}
      title={`${model ?? harness} is away, and ${turns === 1 ? 'a turn waits' : `${turns} turns wait`}`}
      actions={
        <Button size="sm" isBusy={retry.isPending} onClick={() => retry.mutate()}>
          Try now
        </Button>
      }
    >
      {message}
      <p className="text-muted">
        It is tried again <RelativeTime time={until} />.
      </p>
    </Notice>
  );
}
