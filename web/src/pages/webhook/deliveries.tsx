import { Link } from '@tanstack/react-router';
import { ChevronRight, Inbox } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { WebhookDelivery } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, usePages } from '../../api/queries.ts';
import { Button, buttonClass } from '../../ui/button.tsx';
import { plural } from '../../ui/figures.ts';
import { Section } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { Told } from '../../ui/told.tsx';
import { Outcome } from '../activity/outcome.tsx';
import type { Draft } from './expressions.tsx';
import { Trial } from './trial.tsx';

export function Deliveries({ webhookId, ...draft }: Draft & { webhookId: string }): ReactNode {
  const path = `hooks/${webhookId}/deliveries`;
  const query = usePages<WebhookDelivery>(`${path}?limit=10`, { refreshOn: ['webhooks', 'turns'] });

  const chat = query.data?.find(({ turn }) => turn)?.turn?.chatId;

  return (
    <Section
      title="Deliveries"
      description="The newest come first. Open one to read it, and to try expressions on it."
      actions={
        chat && (
          <Link to="/chats/$chat" params={{ chat }} className={buttonClass()}>
            Open the latest chat
          </Link>
        )
      }
    >
      <Rows
        query={query}
        empty={
          <Empty icon={Inbox} title="No deliveries yet">
            Whatever is posted to its address shows here, with what became of it.
          </Empty>
        }
      >
        {(delivery) => (
          <Row key={delivery.number} path={`${path}/${delivery.number}`} delivery={delivery} {...draft} />
        )}
      </Rows>
    </Section>
  );
}

function Row({ path, delivery, ...draft }: Draft & { path: string; delivery: WebhookDelivery }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const send = useAction(() => api.post(`${path}/send`));
  const { number, event, subject, outcome, turn, turnSize, repeats } = delivery;

  const why = turn?.waitingFor?.message ?? turn?.error?.message ?? delivery.reason;
  const facts = [
    event,
    subject,
    turnSize > 1 && `one of ${turnSize} in its turn`,
    repeats > 0 && `${plural(repeats, 'repeat')} passed over`,
  ];

  return (
    <li className="text-sm">
      <button
        type="button"
        aria-expanded={isOpen}
        className="group flex min-h-12 w-full items-center gap-2.5 py-2 pr-4 pl-3 text-left -outline-offset-2 hover:bg-hover"
        onClick={() => setOpen(!isOpen)}
      >
        <ChevronRight className="text-faint transition-transform group-aria-expanded:rotate-90" />
        <span className="min-w-0 flex-1">
          <span className="block truncate">
            <span className="mr-2 font-medium tabular-nums">Delivery {number}</span>{' '}
            <span className="text-muted">{facts.filter(Boolean).join(' · ')}</span>
          </span>
          {!isOpen && (
            <span className="block truncate text-muted text-xs">
              {why ? <Told>{why}</Told> : delivery.preview}
            </span>
          )}
        </span>
        <span className="flex shrink-0 items-end gap-x-2.5 gap-y-0.5 max-sm:flex-col sm:items-center">
          <Outcome state={turn?.state ?? outcome} />
          <RelativeTime time={delivery.receivedAt} className="text-right text-muted max-sm:text-xs sm:w-22" />
        </span>
      </button>

      {isOpen && (
        <div className="flex flex-col gap-3 px-4 pt-1 pb-4">
          <div className="flex flex-wrap items-center justify-between gap-2">
            <p className="wrap-anywhere whitespace-pre-line text-muted">
              <Told>{why}</Told>
            </p>
            {turn && (
              <Link to="/chats/$chat" params={{ chat: turn.chatId }} className={buttonClass({ size: 'sm' })}>
                Open its chat
              </Link>
            )}
            {(outcome === 'dropped' || outcome === 'error') && (
              <Button size="sm" isBusy={send.isPending} onClick={() => send.mutate()}>
                Send to the agent anyway
              </Button>
            )}
          </div>
          {outcome !== 'refused' && <Trial path={path} {...draft} />}
        </div>
      )}
    </li>
  );
}
