import { Link } from '@tanstack/react-router';
import { BellOff, Check, CheckCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import type { InboxItem } from '../../../../src/api.ts';
import { useAgents } from '../../api/agents.ts';
import { useChanges } from '../../api/changes.ts';
import { api } from '../../api/client.ts';
import {
  useApprovals,
  useCeilings,
  useFailingNotification,
  useOutages,
  useStoppedTurns,
  useUnread,
} from '../../api/overview.ts';
import { useAction } from '../../api/queries.ts';
import { useServer } from '../../api/session.ts';
import { Approval } from '../../parts/approval.tsx';
import { BrokenBook } from '../../parts/broken-book.tsx';
import { CeilingNotice } from '../../parts/ceiling.tsx';
import { Changes } from '../../parts/changes.tsx';
import { Hold } from '../../parts/hold.tsx';
import { Outage } from '../../parts/outage.tsx';
import { StoppedTurn } from '../../parts/stopped-turn.tsx';
import { Avatar } from '../../ui/avatar.tsx';
import { Badge } from '../../ui/badge.tsx';
import { Button, buttonClass, IconButton } from '../../ui/button.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Card, Section } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';

export function Inbox(): ReactNode {
  const { holds = [], brokenBooks = [] } = useServer().data ?? {};
  const approvals = useApprovals();
  const notification = useFailingNotification();
  const outages = useOutages();
  const unread = useUnread();
  const stopped = useStoppedTurns();
  const ceilings = useCeilings().filter(({ state }) => state !== 'ok');
  const changes = useChanges('state=active').filter(
    ({ state, publication }) => state === 'open' || publication?.state === 'failed',
  );
  const dismiss = useAction((items: InboxItem[]) =>
    Promise.all(items.map(({ chat, eventId }) => api.post(`chats/${chat.id}/read`, { eventId }))),
  );

  const dismissAll = unread.data && unread.data.length > 1 && (
    <Button variant="ghost" size="sm" icon={CheckCheck} onClick={() => dismiss.mutate(unread.data)}>
      Mark all read
    </Button>
  );
  const isCalm =
    holds.length +
      outages.length +
      brokenBooks.length +
      approvals.length +
      stopped.length +
      changes.length +
      ceilings.length ===
      0 && !notification;

  return (
    <Section title="Inbox" actions={dismissAll}>
      {approvals.map((approval) => (
        <Approval
          key={approval.id}
          approval={approval}
          aside={
            <Link to="/chats/$chat" params={{ chat: approval.chatId }} className="link shrink-0 text-sm">
              Open chat
            </Link>
          }
        />
      ))}
      {stopped.map((turn) => (
        <StoppedTurn key={turn.id} turn={turn} isAway />
      ))}
      {ceilings.map((ceiling) => (
        <CeilingNotice key={ceiling.person} ceiling={ceiling} />
      ))}
      {holds.map((hold) => (
        <Hold key={`${hold.account} ${hold.model}`} hold={hold} />
      ))}
      {outages.map((outage) => (
        <Outage key={`${outage.harness} ${outage.model}`} outage={outage} />
      ))}
      {brokenBooks.map((book) => (
        <BrokenBook key={book.path} {...book} />
      ))}
      {notification && (
        <Notice
          tone="warn"
          icon={BellOff}
          title={`A notification did not reach ${notification.address}`}
          actions={
            <Link to="/settings" search={{ tab: 'connections' }} className={buttonClass({ size: 'sm' })}>
              Look into it
            </Link>
          }
        >
          {notification.error}
        </Notice>
      )}
      <Changes changes={changes} />

      <Loaded query={unread}>
        {(items) =>
          items.length > 0 ? (
            <Card className="divide-y overflow-hidden">
              {items.map((item) => (
                <Unread
                  key={`${item.kind} ${item.chat.id}`}
                  item={item}
                  onDismiss={() => dismiss.mutate([item])}
                />
              ))}
            </Card>
          ) : (
            isCalm && (
              <p className="flex gap-2.5 rounded-xl border border-dashed p-4 text-muted text-sm">
                <Check className="mt-0.5 text-good" />
                Nothing needs you. Approvals, failures and the reports of wake-ups show up here.
              </p>
            )
          )
        }
      </Loaded>
    </Section>
  );
}

function Unread({ item, onDismiss }: { item: InboxItem; onDismiss(): void }): ReactNode {
  const { kind, chat, count, text, endedAt } = item;
  const agent = useAgents().data?.find(({ id }) => id === chat.agentId) ?? { name: 'An archived agent' };
  const label = count === 1 ? `New ${kind}` : `${count}${count < 100 ? '' : '+'} ${kind}s`;

  return (
    <div className="flex items-start pr-2 hover:bg-hover/50">
      <Link
        to="/chats/$chat"
        params={{ chat: chat.id }}
        className="flex min-w-0 flex-1 gap-3 rounded-xl py-3 pr-2 pl-4 -outline-offset-2"
      >
        <Avatar agent={agent} />
        <span className="min-w-0 flex-1">
          <span className="flex items-center gap-2">
            <span className="truncate font-medium">{agent.name}</span>
            <Badge tone={kind === 'failure' ? 'bad' : 'accent'}>{label}</Badge>
            {chat.kind !== 'goal' && (
              <span className="min-w-0 flex-1 truncate text-muted text-sm max-sm:hidden">{chat.title}</span>
            )}
            <RelativeTime time={endedAt} className="ml-auto shrink-0 text-muted text-xs" />
          </span>
          <span className="wrap-anywhere mt-0.5 line-clamp-2 text-muted text-sm">
            {text.replace(/^#+ |[*`]/gm, '')}
          </span>
        </span>
      </Link>
      <IconButton icon={Check} label="Mark read" size="sm" className="mt-2.5" onClick={onDismiss} />
    </div>
  );
}
