import { Link, useParams } from '@tanstack/react-router';
import {
  AlarmClock,
  Ellipsis,
  type LucideIcon,
  MessageCircle,
  MessagesSquare,
  SquarePen,
  UserRound,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { AgentView, ChatView } from '../../../src/api.ts';
import { useAgents } from '../api/agents.ts';
import { rememberChat, useChat } from '../api/chats.ts';
import { placeOf, stateOf, unreadAmong, useNeeds, useOverview } from '../api/overview.ts';
import { usePages } from '../api/queries.ts';
import { useMe } from '../api/session.ts';
import { Avatar } from '../ui/avatar.tsx';
import { Dot } from '../ui/badge.tsx';
import { classes } from '../ui/classes.ts';

export const ROW =
  'flex h-8 pointer-coarse:min-h-11 w-full shrink-0 items-center gap-2 rounded-lg px-2 text-left font-medium text-muted text-sm -outline-offset-2 hover:bg-hover hover:text-ink aria-[current]:bg-selected aria-[current]:text-ink';

const CHAT_ROW = `${ROW} h-7! font-normal [&>svg]:size-3.5`;

/** The rest are a search away. */
const LISTED_AGENTS = 40;
const CHAT_ICONS: Partial<Record<string, LucideIcon>> = { goal: AlarmClock, team: MessagesSquare };

/** The agents, with the chats of the one that is open. */
export function AgentList({ onSearch }: { onSearch(): void }): ReactNode {
  const { data: agents = [] } = useAgents();
  const overview = useOverview();
  const params = useParams({ strict: false });
  const { data: chat } = useChat(params.chat);

  const open = agents.find(({ id, slug }) => id === (chat?.agentId ?? params.agent) || slug === params.agent);
  const listed = agents.filter((agent, index) => index < LISTED_AGENTS || agent === open);

  return (
    <ul className="relative flex min-h-0 flex-1 flex-col gap-px overflow-y-auto px-2 pb-3">
      {listed.map((agent) => {
        const state = stateOf(overview[agent.id]);

        return (
          <li key={agent.id}>
            <Link
              {...placeOf(agent, overview[agent.id])}
              className={classes(ROW, agent === open && 'not-hover:bg-transparent! text-ink!')}
            >
              <Avatar agent={agent} size="sm" />
              <span className="mr-auto truncate">{agent.name}</span>
              {state && <Dot {...state} />}
            </Link>
            {agent === open && <ChatList agent={agent} />}
          </li>
        );
      })}
      {listed.length < agents.length && (
        <li>
          <button type="button" className={ROW} onClick={onSearch}>
            <Ellipsis className="mx-0.5" /> {agents.length - listed.length} more
          </button>
        </li>
      )}
    </ul>
  );
}

function ChatList({ agent }: { agent: AgentView }): ReactNode {
  const { id: myId, isAdmin } = useMe();
  const recent = usePages<ChatView>(`agents/${agent.id}/chats?limit=12`, { refreshOn: ['chats'] });
  const goal = usePages<ChatView>(`agents/${agent.id}/chats?kind=goal`, {
    refreshOn: ['chats'],
    enabled: isAdmin,
  });
  const unread = unreadAmong(useNeeds().data);
  const chats = [...(goal.data ?? []), ...(recent.data ?? []).filter(({ kind }) => kind !== 'goal')];

  return (
    <ul
      aria-label={`Chats with ${agent.name}`}
      className="mt-0.5 mb-1.5 ml-4.5 flex flex-col gap-px border-l pl-1.5"
    >
      <li>
        <Link
          to="/agents/$agent"
          params={{ agent: agent.slug }}
          activeOptions={{ exact: true }}
          className={CHAT_ROW}
        >
          <SquarePen /> New chat
        </Link>
      </li>
      {chats.map((chat) => {
        const isAnothers = chat.kind === 'user' && chat.ownerId !== null && chat.ownerId !== myId;
        const Icon = CHAT_ICONS[chat.kind] ?? (isAnothers ? UserRound : MessageCircle);

        return (
          <li key={chat.id}>
            <Link
              to="/chats/$chat"
              params={{ chat: chat.id }}
              title={chat.title ?? undefined}
              className={CHAT_ROW}
              onClick={() => rememberChat(chat)}
            >
              <Icon />
              {isAnothers && <span className="sr-only">Another user’s:</span>}
              <span className="mr-auto truncate">{chat.title ?? 'Untitled'}</span>
              {unread.some((item) => item.chat.id === chat.id) && <Dot tone="accent" label="Unread" />}
            </Link>
          </li>
        );
      })}
      {recent.hasNextPage && (
        <li>
          <button type="button" className={CHAT_ROW} onClick={() => recent.fetchNextPage()}>
            <Ellipsis /> Older chats
          </button>
        </li>
      )}
    </ul>
  );
}
