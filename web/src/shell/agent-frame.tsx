import { Archive, Ellipsis, Pause, Pencil, Play } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import type { AgentView } from '../../../src/api.ts';
import { api } from '../api/client.ts';
import { stateOf, useOverview } from '../api/overview.ts';
import { useAction } from '../api/queries.ts';
import { useMe } from '../api/session.ts';
import { Avatar } from '../ui/avatar.tsx';
import { Badge } from '../ui/badge.tsx';
import { IconButton } from '../ui/button.tsx';
import { Menu, MenuItem, MenuSeparator } from '../ui/menu.tsx';
import { PageRow, PlaceLink } from '../ui/place-link.tsx';
import { useSections } from './sections.ts';

const LifeDialog = lazy(async () => ({ default: (await import('../pages/editor/life.tsx')).LifeDialog }));

const SECTION =
  'flex h-7 pointer-coarse:h-11 pointer-coarse:min-w-11 shrink-0 justify-center -outline-offset-2 items-center rounded-lg px-2.5 font-medium text-muted text-sm hover:text-ink aria-[current]:bg-selected aria-[current]:text-ink';

interface AgentFrameProps {
  agent: AgentView;
  /** The open chat's title, and what its menu offers. */
  chat?: { title: string; menu: ReactNode };
  children: ReactNode;
}

/** The bar over each of an agent's pages. */
export function AgentFrame({ agent, chat, children }: AgentFrameProps): ReactNode {
  const { isAdmin } = useMe();
  const state = stateOf(useOverview()[agent.id]);
  const sections = useSections(agent);
  const open = sections.find(({ isCurrent }) => isCurrent);
  const [step, setStep] = useState<'rename' | 'remove'>();
  const togglePause = useAction(() => api.post(`agents/${agent.id}/${agent.isPaused ? 'resume' : 'pause'}`));

  return (
    <>
      <div className="flex shrink-0 flex-wrap items-center gap-x-2 border-b px-3 md:px-4">
        <div className="flex h-12 min-w-0 flex-1 basis-40 items-center gap-2">
          <Avatar agent={agent} size="sm" />
          <span className="max-w-56 shrink-0 truncate font-semibold">{agent.name}</span>
          {chat && (
            <h1 className="truncate text-muted before:mr-2 before:text-faint before:content-['/']">
              {chat.title}
            </h1>
          )}
          {state && <Badge tone={state.tone}>{state.label}</Badge>}
          {agent.isArchived && <Badge>Removed</Badge>}
        </div>

        <nav aria-label="Agent" className="flex overflow-x-auto max-lg:order-last max-lg:w-full max-lg:pb-2">
          {sections.map(({ pages, ...section }) => (
            <PlaceLink key={section.name} {...section} className={SECTION} />
          ))}
        </nav>

        {(isAdmin || chat) && (
          <Menu trigger={<IconButton icon={Ellipsis} label="More" />}>
            {isAdmin && (
              <MenuItem icon={agent.isPaused ? Play : Pause} onSelect={() => togglePause.mutate()}>
                {agent.isPaused ? 'Resume agent' : 'Pause agent'}
              </MenuItem>
            )}
            {isAdmin && !agent.isArchived && (
              <>
                <MenuItem icon={Pencil} onSelect={() => setStep('rename')}>
                  Rename agent…
                </MenuItem>
                <MenuItem icon={Archive} onSelect={() => setStep('remove')}>
                  Remove agent…
                </MenuItem>
              </>
            )}
            {isAdmin && chat && <MenuSeparator />}
            {chat?.menu}
          </Menu>
        )}
      </div>
      {open && open.pages.length > 1 && <PageRow section={open.name} pages={open.pages} />}
      {children}
      <Suspense>
        {step && <LifeDialog step={step} agent={agent} onClose={() => setStep(undefined)} />}
      </Suspense>
    </>
  );
}
