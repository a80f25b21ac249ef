import { Link } from '@tanstack/react-router';
import { CirclePause, PlugZap } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import type { HoldView } from '../../../src/api.ts';
import { api, withQuery } from '../api/client.ts';
import { useAction } from '../api/queries.ts';
import { useMe } from '../api/session.ts';
import { Button, buttonClass } from '../ui/button.tsx';
import { CopyButton } from '../ui/copy-button.tsx';
import { Notice } from '../ui/notice.tsx';
import { Card } from '../ui/page.tsx';
import { RelativeTime } from '../ui/time.tsx';

const WAYS = [
  ['Be guided', 'retinue connect'],
  ['Or use Claude Code', 'npm install -g @anthropic-ai/claude-code && claude auth login'],
  ['Or use Codex', 'npm install -g @openai/codex && codex login'],
  ['Or put a key in .env', 'OPENAI_API_KEY=your-key'],
  ['Or try the demo', 'retinue start --demo --port 4441'],
] as const;

export function isNoHarness({ account }: HoldView): boolean {
  return account === 'any harness';
}

/** In the server's own words for it. */
export function subjectOf({ account, model }: HoldView): string {
  return model === null ? account : `${account} (model ${model})`;
}

export function Hold({ hold }: { hold: HoldView }): ReactNode {
  const { isAdmin } = useMe();
  const lift = useAction(() =>
    api.delete(withQuery('holds', { account: hold.account, model: hold.model ?? undefined })),
  );
  const liftButton = isAdmin && (
    <Button size="sm" isBusy={lift.isPending} onClick={() => lift.mutate()}>
      {isNoHarness(hold) ? 'Check again' : 'Lift the hold'}
    </Button>
  );

  if (!isNoHarness(hold)) {
    return (
      <Notice tone="warn" icon={CirclePause} title={`${subjectOf(hold)} is on hold`} actions={liftButton}>
        {hold.message}
        {hold.until && (
          <p className="text-muted">
            It is tried again <RelativeTime time={hold.until} />.
          </p>
        )}
      </Notice>
    );
  }
  if (!isAdmin) {
    return (
      <Notice tone="warn" icon={PlugZap}>
        No harness is connected yet, so messages wait. Ask an admin to connect one.
      </Notice>
    );
  }

  return (
    <Card className="@container flex flex-col gap-3 p-4">
      <div className="flex gap-2.5">
        <PlugZap className="mt-[3px] text-warn" />
        <div>
          <h2 className="font-medium">Connect a harness</h2>
          <p className="text-muted text-sm">
            Nothing can answer yet. Messages wait, and go on by themselves once something can.
          </p>
        </div>
      </div>

      <dl className="grid items-center gap-x-4 gap-y-1.5 @xl:grid-cols-[auto_1fr]">
        {WAYS.map(([way, command]) => (
          <Fragment key={command}>
            <dt className="text-sm">{way}</dt>
            <dd className="flex items-center justify-between gap-2 rounded-lg border bg-sunken pr-0.5 pl-3">
              <code className="wrap-anywhere py-1.5 text-xs">{command}</code>
              <CopyButton text={command} />
            </dd>
          </Fragment>
        ))}
      </dl>
      <p className="text-muted text-xs">
        Run these in the project’s folder; in a clone, put “npx” before “retinue”. ANTHROPIC_API_KEY and
        OPENAI_BASE_URL work in .env too. The demo is scripted, and needs no model.
      </p>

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
