import { Link } from '@tanstack/react-router';
import { CirclePause, PlugZap } from 'lucide-react';
import type { ReactNode } from 'react';
import type { HoldView } from '../../../src/queue/holds.ts';
import { api, withQuery } from '../api/client.ts';
import { useAction } from '../api/queries.ts';
import { useMe } from '../api/session.ts';
import { Button, buttonClass } from '../ui/button.tsx';
import { CopyButton } from '../ui/copy-button.tsx';
import { Notice } from '../ui/notice.tsx';
import { Card } from '../ui/page.tsx';
import { RelativeTime } from '../ui/time.tsx';

const WAYS = [
  ['Be guided, in the project’s folder', 'retinue connect'],
  ['Or install Claude Code', 'npm install -g @anthropic-ai/claude-code && claude auth login'],
  ['Or install Codex', 'npm install -g @openai/codex && codex login'],
  ['Or put this, ANTHROPIC_API_KEY or OPENAI_BASE_URL in .env', 'OPENAI_API_KEY=your-key'],
  ['To look around first, with scripted replies and no model', 'retinue start --demo --port 4441'],
] as const;

export function isNoHarness({ account }: HoldView): boolean {
  return account === 'any harness';
}

export function Hold({ hold }: { hold: HoldView }): ReactNode {
  const { isAdmin } = useMe();
  const lift = useAction(() => api.delete(withQuery('holds', { account: hold.account })));
  const liftButton = isAdmin && (
    <Button size="sm" isBusy={lift.isPending} onClick={() => lift.mutate()}>
      {isNoHarness(hold) ? 'Check again' : 'Lift the hold'}
    </Button>
  );

  if (!isNoHarness(hold)) {
    return (
      <Notice tone="warn" icon={CirclePause} title={`${hold.account} is on hold`} actions={liftButton}>
        {hold.message}
        {hold.until && (
          <p className="text-muted">
            It is tried again <RelativeTime time={hold.until} />.
          </p>
        )}
      </Notice>
    );
  }
  if (!isAdmin)
    return (
      <Notice tone="warn" icon={PlugZap}>
        No harness is connected yet, so messages wait. Ask an admin to connect one.
      </Notice>
    );

  return (
    <Card className="flex flex-col gap-3 p-4">
      <div className="flex gap-2.5">
        <PlugZap className="mt-[3px] text-warn" />
        <div>
          <h2 className="font-medium">Connect a harness</h2>
          <p className="text-muted text-sm">
            Nothing can answer yet. Messages wait, and go on by themselves once something can.
          </p>
        </div>
      </div>

      <dl className="flex flex-col gap-1">
        {WAYS.map(([way, command]) => (
          <div key={command} className="mb-1.5">
            <dt className="mb-1 text-muted text-xs">{way}</dt>
            <dd className="flex items-center justify-between gap-2 rounded-lg border bg-sunken py-0.5 pr-0.5 pl-3">
              <code className="wrap-anywhere py-1 text-xs">{command}</code>
              <CopyButton text={command} />
            </dd>
          </div>
        ))}
      </dl>

      <div className="flex gap-2">
        {liftButton}
        <Link
          to="/settings"
          search={{ tab: 'doctor' }}
          className={buttonClass({ variant: 'ghost', size: 'sm' })}
        >
          See what was found
        </Link>
      </div>
    </Card>
  );
}
