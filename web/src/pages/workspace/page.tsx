import { useNavigate, useSearch } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { AgentView } from '../../../../src/features/agents/routes.ts';
import { Page } from '../../ui/page.tsx';
import { Tabs } from '../../ui/tabs.tsx';
import { Files } from './files.tsx';
import { Memory } from './memory.tsx';
import { Projects } from './projects.tsx';

const TABS = { files: 'Files', projects: 'Projects', memory: 'Memory' };

export function WorkspacePage({ agent }: { agent: AgentView }): ReactNode {
  const navigate = useNavigate();
  const search = useSearch({ strict: false });
  const tab = search.tab === 'projects' || search.tab === 'memory' ? search.tab : 'files';

  return (
    <Page
      title="Workspace"
      description={`What ${agent.name} works on and remembers, across all of its chats.`}
    >
      <Tabs
        label="Workspace"
        tabs={TABS}
        value={tab}
        onChange={(next) => navigate({ to: '.', search: { tab: next } })}
      >
        <div className="flex flex-col gap-3 pt-5">
          {tab === 'files' && <Files agent={agent} path={search.path ?? ''} />}
          {tab === 'projects' && <Projects agent={agent} />}
          {tab === 'memory' && <Memory agent={agent} />}
        </div>
      </Tabs>
    </Page>
  );
}
