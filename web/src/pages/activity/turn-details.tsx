import { Link } from '@tanstack/react-router';
import { RotateCcw, Square } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AttemptView, TurnView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, usePages } from '../../api/queries.ts';
import { Button, buttonClass } from '../../ui/button.tsx';
import { compact, dollars, estimateNote, timeBetween } from '../../ui/figures.ts';
import { More } from '../../ui/more.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Loaded } from '../../ui/states.tsx';
import { fullTime } from '../../ui/time.tsx';
import { Told } from '../../ui/told.tsx';
import { Outcome } from './outcome.tsx';

function factsOf({
  createdAt,
  startedAt,
  endedAt,
  harness,
  model,
  usage,
}: TurnView): Record<string, string | null> {
  return {
    Queued: fullTime(createdAt),
    Waited: startedAt && timeBetween(createdAt, startedAt),
    Took: startedAt && endedAt && timeBetween(startedAt, endedAt),
    Harness: harness && [harness, model].filter(Boolean).join(' · '),
    Tokens: usage && `${compact(usage.inputTokens)} read, ${compact(usage.outputTokens)} written`,
    Cost:
      usage && (usage.costUsd === null ? 'Unknown' : dollars(usage.costUsd) + estimateNote(usage.estimate)),
  };
}

export function TurnDetails({ turn }: { turn: TurnView }): ReactNode {
  const { id, state, error, waitingFor, endedAt } = turn;
  const attempts = usePages<AttemptView>(`turns/${id}/attempts`, { refreshOn: ['turns'] });
  const act = useAction((verb: 'cancel' | 'retry') => api.post(`turns/${id}/${verb}`));
  const mayRetry =
    (state === 'failed' || state === 'cancelled') && turn.source !== 'teammate' && !turn.isDelegated;

  return (
    <div className="flex flex-col gap-4 border-t bg-sunken p-4 sm:pl-9.5">
      {error && <Notice tone="bad">{error.message}</Notice>}
      {waitingFor && (
        <Notice tone="warn">
          {waitingFor.message} {waitingFor.until && `Until ${fullTime(waitingFor.until)}.`}
        </Notice>
      )}

      <dl className="wrap-anywhere grid grid-cols-2 gap-x-4 gap-y-3 sm:grid-cols-3">
        {Object.entries(factsOf(turn)).map(
          ([name, fact]) =>
            fact && (
              <div key={name}>
                <dt className="text-muted text-xs">{name}</dt>
                <dd>{fact}</dd>
              </div>
            ),
        )}
      </dl>

      <Loaded query={attempts}>
        {(items) =>
          items.length > 0 && (
            <ol aria-label="Attempts" className="divide-y rounded-lg border bg-raised">
              {items.map((attempt) => (
                <Attempt
                  key={attempt.number}
                  {...attempt}
                  error={attempt.error?.message === error?.message ? null : attempt.error}
                />
              ))}
            </ol>
          )
        }
      </Loaded>
      <More query={attempts} />

      <div className="flex gap-2">
        <Link to="/chats/$chat" params={{ chat: turn.chatId }} className={buttonClass({ size: 'sm' })}>
          Open the chat
        </Link>
        {mayRetry && (
          <Button size="sm" icon={RotateCcw} isBusy={act.isPending} onClick={() => act.mutate('retry')}>
            Retry
          </Button>
        )}
        {!endedAt && (
          <Button size="sm" icon={Square} isBusy={act.isPending} onClick={() => act.mutate('cancel')}>
            Cancel
          </Button>
        )}
      </div>
    </div>
  );
}

function Attempt({ number, outcome, harness, error, startedAt, endedAt }: AttemptView): ReactNode {
  return (
    <li className="px-3 py-2">
      <div className="flex flex-wrap items-center gap-x-2.5">
        <span className="font-medium">Attempt {number}</span>
        <Outcome state={outcome} />
        <span title={fullTime(startedAt)} className="ml-auto text-muted tabular-nums">
          {harness && `${harness} · `}
          {timeBetween(startedAt, endedAt)}
        </span>
      </div>
      {error && (
        <p className="wrap-anywhere mt-1 whitespace-pre-line text-muted">
          <Told>{error.message}</Told>
        </p>
      )}
    </li>
  );
}
