import { keepPreviousData } from '@tanstack/react-query';
import { useNavigate } from '@tanstack/react-router';
import { Search } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useId, useState } from 'react';
import type { Hits } from '../../../src/api.ts';
import { useAgents } from '../api/agents.ts';
import { withQuery } from '../api/client.ts';
import { useApi } from '../api/queries.ts';
import { Avatar } from '../ui/avatar.tsx';
import { Modal, ModalTitle } from '../ui/dialog.tsx';
import { isMatch } from '../ui/match.ts';
import { useSettled } from '../ui/settled.ts';
import { RelativeTime } from '../ui/time.tsx';

const LISTED_AGENTS = 6;
const TYPING_PAUSE_MS = 120;

interface Option {
  key: string;
  content: ReactNode;
  go(): Promise<void>;
}

/** Finds an agent by name, or a chat by anything said in it. */
export function Palette({ onClose }: { onClose(): void }): ReactNode {
  const id = useId();
  const [text, setText] = useState('');
  const [place, setPlace] = useState(0);
  const [isEntered, setEntered] = useState(false);
  const agents = useAgentOptions(text);
  const hits = useHitOptions(text.trim());

  const options = [...agents, ...hits.options];
  const chosen = options[Math.min(place, options.length - 1)];
  const chosenId = chosen && `${id}-${chosen.key}`;

  useEffect(
    () => void document.getElementById(chosenId ?? '')?.scrollIntoView({ block: 'nearest' }),
    [chosenId],
  );

  // An Enter that comes before its query's answer waits for that, since what is listed is still the last query's.
  const isCurrent = !hits.isStale || (!!chosen && agents.includes(chosen));
  useEffect(() => {
    if (!isEntered || !isCurrent) return;
    setEntered(false);
    if (chosen) choose(chosen);
  });

  function choose({ go }: Option): void {
    onClose();
    void go();
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing) return;

    if (event.key === 'Enter') setEntered(true);
    else if (!chosen) return;
    else if (event.key === 'ArrowDown') setPlace((options.indexOf(chosen) + 1) % options.length);
    else if (event.key === 'ArrowUp') setPlace((options.indexOf(chosen) || options.length) - 1);
    else return;
    event.preventDefault();
  }

  return (
    <Modal
      onClose={onClose}
      className="inset-x-3 top-[10dvh] mx-auto max-h-[70dvh] max-w-xl rounded-2xl border bg-raised"
    >
      <ModalTitle className="sr-only">Search</ModalTitle>
      <div className="flex shrink-0 items-center gap-3 border-b px-4.5">
        <Search className="text-muted" />
        <input
          role="combobox"
          aria-label="Search agents and chats"
          aria-expanded
          aria-controls={id}
          aria-activedescendant={chosenId}
          placeholder="Search agents and chats"
          maxLength={500}
          className="h-12 min-w-0 flex-1 text-[1rem] outline-none placeholder:text-faint"
          value={text}
          onChange={({ target }) => {
            setText(target.value);
            setPlace(0);
            setEntered(false);
          }}
          onKeyDown={onKeyDown}
        />
      </div>

      <div id={id} role="listbox" aria-label="Results" className="overflow-y-auto not-empty:p-1.5">
        {options.map((option, index) => (
          <button
            key={option.key}
            id={`${id}-${option.key}`}
            type="button"
            role="option"
            tabIndex={-1}
            aria-selected={option === chosen}
            className="flex w-full gap-2.5 rounded-lg px-2.5 py-2 text-left text-sm aria-selected:bg-hover"
            onPointerMove={() => setPlace(index)}
            onClick={() => choose(option)}
          >
            {option.content}
          </button>
        ))}
      </div>
      <p role="status" className="px-4.5 text-muted text-sm not-empty:py-3.5">
        {hits.note ?? (options.length === 0 && 'Nothing matches.')}
      </p>
    </Modal>
  );
}

function useAgentOptions(text: string): Option[] {
  const navigate = useNavigate();
  const { data: agents = [] } = useAgents();

  return agents
    .filter(({ name }) => isMatch(name, text))
    .slice(0, LISTED_AGENTS)
    .map((agent) => ({
      key: agent.id,
      go: () => navigate({ to: '/agents/$agent', params: { agent: agent.slug } }),
      content: (
        <>
          <Avatar agent={agent} size="sm" />
          <span className="max-w-full shrink-0 truncate font-medium">{agent.name}</span>
          <span className="truncate text-muted">{agent.profile.description}</span>
        </>
      ),
    }));
}

function useHitOptions(text: string): { options: Option[]; note?: string; isStale?: boolean } {
  const navigate = useNavigate();
  const { data: agents = [] } = useAgents();

  const q = useSettled(text, TYPING_PAUSE_MS);
  const { data, error, isFetching, isPending, isPlaceholderData } = useApi<Hits>(
    withQuery('search', { q, limit: 50 }),
    {
      enabled: q !== '',
      placeholderData: keepPreviousData,
      refetchInterval: ({ state }) => state.data?.isComplete === false && 500,
    },
  );
  if (text === '') return { options: [] };
  if (error) return { options: [], note: error.message, isStale: q !== text };

  const options = (data?.items ?? []).map(({ chat, messageId, excerpt }) => ({
    key: messageId ?? chat.id,
    go: () =>
      navigate({
        to: '/chats/$chat',
        params: { chat: chat.id },
        search: { message: messageId ?? undefined },
      }),
    content: (
      <>
        <Avatar agent={agents.find(({ id }) => id === chat.agentId) ?? { name: '?' }} size="sm" />
        <span className="min-w-0 flex-1">
          <span className="flex items-baseline justify-between gap-3">
            <span className="truncate font-medium">{chat.title}</span>
            <RelativeTime time={chat.updatedAt} className="shrink-0 text-muted text-xs" />
          </span>
          {messageId && (
            <span className="wrap-anywhere line-clamp-2 text-muted">
              {excerpt.before}
              <mark className="rounded-sm bg-warn-soft font-medium text-ink">{excerpt.match}</mark>
              {excerpt.after}
            </span>
          )}
        </span>
      </>
    ),
  }));

  if (q !== text || isPending || isPlaceholderData) {
    return { options, isStale: true, note: options.length === 0 ? 'Searching…' : undefined };
  }
  if (data?.isComplete === false) return { options, note: 'Still reading through the messages…' };
  if (data?.next) return { options, note: 'There is more. Add a word to narrow it down.' };
  return { options, note: options.length === 0 && isFetching ? 'Searching…' : undefined };
}
