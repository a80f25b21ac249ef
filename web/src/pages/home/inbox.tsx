import { Link } from '@tanstack/react-router';
import { Check, CheckCheck, Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import type { InboxItem } from '../../../../src/api.ts';
import { useAgents } from '../../api/agents.ts';
import { api } from '../../api/client.ts';
import { isUnread, unreadAmong, useNeeds } from '../../api/overview.ts';
import { useAction } from '../../api/queries.ts';
import { useIsConnected } from '../../live/live.ts';
import { Avatar } from '../../ui/avatar.tsx';
import { Badge } from '../../ui/badge.tsx';
import { Button, IconButton } from '../../ui/button.tsx';
import { Card, Section } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { Told } from '../../ui/told.tsx';
import { NeedCard } from './cards.tsx';

export function Inbox(): ReactNode {
  const query = useNeeds();
  const unread = unreadAmong(query.data);
  const dismiss = useAction((items: InboxItem[]) =>
    Promise.all(items.map(({ chat, eventId }) => api.post(`chats/${chat.id}/read`, { eventId }))),
  );

  const dismissAll = unread.length > 1 && (
    <Button variant="ghost" size="sm" icon={CheckCheck} onClick={() => dismiss.mutate(unread)}>
      Mark all read
    </Button>
  );

  return (
    <Section title="Inbox" actions={dismissAll}>
      <Loaded query={query}>
        {(needs) =>
          needs.length === 0 ? (
            <Calm />
          ) : (
            needs
              .filter(({ kind }) => !isUnread(kind))
              .map((need) => <NeedCard key={`${need.kind} ${need.id}`} need={need} />)
          )
        }
      </Loaded>

      {unread.length > 0 && (
        <Card className="divide-y overflow-hidden">
          {/* A chat has one read mark, so its failures and its reports share a button. */}
          {[...Map.groupBy(unread, ({ chat }) => chat.id)].map(([chatId, items]) => (
            <div key={chatId} className="flex items-start pr-2 hover:bg-hover/50">
              <div className="min-w-0 flex-1">
                {items.map((item) => (
                  <Unread key={item.kind} item={item} />
                ))}
              </div>
              <IconButton
                icon={Check}
                label="Mark read"
                size="sm"
                className="mt-2.5"
                onClick={() => dismiss.mutate(items)}
              />
            </div>
          ))}
        </Card>
      )}
    </Section>
  );
}

function Calm(): ReactNode {
  const isConnected = useIsConnected();

  return (
    <p className="flex gap-2.5 rounded-xl border border-dashed p-4 text-muted text-sm">
      {isConnected ? <Check className="mt-0.5 text-good" /> : <Unplug className="mt-0.5" />}
      {isConnected
        ? 'Nothing needs you. Questions, approvals, failures and the reports of wake-ups show up here.'
        : 'While the server is out of reach, there is no telling what needs you.'}
    </p>
  );
}

function Unread({ item }: { item: InboxItem }): ReactNode {
  const { kind, chat, count, text, endedAt } = item;
  const agent = useAgents().data?.find(({ id }) => id === chat.agentId) ?? { name: 'A removed agent' };
  const label = count === 1 ? `New ${kind}` : `${count}${count < 100 ? '' : '+'} ${kind}s`;

  return (
    <Link
      to="/chats/$chat"
      params={{ chat: chat.id }}
      className="flex gap-3 rounded-xl py-3 pr-2 pl-4 -outline-offset-2"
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
          {kind === 'failure' ? <Told>{text}</Told> : text}
        </span>
      </span>
    </Link>
  );
}
