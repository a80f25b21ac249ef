import { CheckCheck, CircleSlash, Hourglass, RotateCw } from 'lucide-react';
import { type ReactNode, use } from 'react';
import type { ApprovalView, Page, TurnView, WaitingFor } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useApprovals } from '../../api/overview.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { useMe } from '../../api/session.ts';
import { Approval } from '../../parts/approval.tsx';
import { StoppedTurn } from '../../parts/stopped-turn.tsx';
import { Button } from '../../ui/button.tsx';
import { Notice } from '../../ui/notice.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { Told } from '../../ui/told.tsx';
import { SettingContext, ToEndContext } from './context.ts';
import { type Progress, Working } from './working.tsx';

const LINE = 'flex min-h-7 items-center gap-2 text-muted text-sm';

/** Of a turn that has no reply: what it is doing, what it waits for, or why it ended. */
export function TurnStatus({ turn, progress }: { turn: TurnView; progress: Progress }): ReactNode {
  const toEnd = use(ToEndContext);
  const { isAdmin } = useMe();
  const act = useAction((verb: 'retry' | 'cancel') => api.post(`turns/${turn.id}/${verb}`));
  const retry = turn.source !== 'teammate' && !turn.isDelegated && (
    <Button
      size="sm"
      icon={RotateCw}
      isBusy={act.isPending}
      onClick={() => act.mutate('retry', { onSuccess: toEnd })}
    >
      Retry
    </Button>
  );

  if (turn.state === 'answered') return null;
  if (turn.state === 'failed') {
    return (
      <Notice tone="bad" title="This turn failed" actions={retry}>
        {turn.error?.message}
      </Notice>
    );
  }
  if (turn.state === 'cancelled') {
    return (
      <div className={LINE}>
        <CircleSlash className="size-3.5" />
        {turn.error?.code === 'cancelled' ? 'Stopped.' : turn.error?.message}
        {retry}
      </div>
    );
  }

  if (turn.seenBy) {
    return (
      <p className={LINE}>
        <CheckCheck className="size-3.5" /> {turn.waitingFor?.message}
      </p>
    );
  }

  if (isAdmin && turn.waitingFor?.kind === 'approval') return <Approvals turnId={turn.id} />;
  if (turn.waitingFor?.kind === 'budget') return <StoppedTurn turn={turn} />;
  if (turn.state === 'running' && !turn.waitingFor) {
    return <Working turn={turn} progress={progress} />;
  }

  return (
    <div className={`${LINE} animate-late`}>
      <Hourglass className="size-3.5" />
      <Reason turn={turn} />
      {turn.source !== 'teammate' && (
        <Button variant="ghost" size="sm" isBusy={act.isPending} onClick={() => act.mutate('cancel')}>
          Cancel
        </Button>
      )}
    </div>
  );
}

/** Holds and pauses come and go with no event of the turn's, so for those it is the agent that is believed. */
function Reason({ turn }: { turn: TurnView }): ReactNode {
  const { agent } = use(SettingContext);
  const isOutdated = !!agent && ['hold', 'paused', 'archived'].includes(turn.waitingFor?.kind ?? '');
  const own = isOutdated ? null : turn.waitingFor;
  const waitingFor: WaitingFor | null = (turn.state === 'queued' && agent?.waitingFor) || own;

  // The hold itself is spelled out beside the message box.
  const message =
    waitingFor?.kind === 'hold' ? 'Waiting for a harness that can answer.' : waitingFor?.message;
  return (
    <span className="wrap-anywhere">
      <Told>{message ?? 'Waiting to start.'}</Told>
      {waitingFor?.until && (
        <>
          {' '}
          {waitingFor.kind === 'outage' ? 'Next try' : 'Goes on'} <RelativeTime time={waitingFor.until} />.
        </>
      )}
    </span>
  );
}

/** Those that the turn asked for itself, and those of the consultations that it began. */
function Approvals({ turnId }: { turnId: string }): ReactNode {
  const ofChain = useApi<Page<ApprovalView>>(`approvals?turn=${turnId}`, { refreshOn: ['approvals'] }).data
    ?.items;

  return useApprovals()
    .filter((approval) => approval.turnId === turnId || ofChain?.some(({ id }) => id === approval.id))
    .map((approval) => <Approval key={approval.id} approval={approval} />);
}
