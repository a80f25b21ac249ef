import { useNavigate, useSearch } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { AgentView, UserView } from '../../../../src/api.ts';
import { usePages } from '../../api/queries.ts';
import { Select } from '../../ui/field.tsx';
import { Page } from '../../ui/page.tsx';
import { Entries } from '../memory/entries.tsx';
import { Files } from './files.tsx';
import { Projects } from './projects.tsx';

const TABS = {
  files: { title: 'Files', verb: 'keeps' },
  projects: { title: 'Projects', verb: 'builds' },
  memory: { title: 'Memory', verb: 'remembers' },
};

export function WorkspacePage({ agent }: { agent: AgentView }): ReactNode {
  const navigate = useNavigate();
  const search = useSearch({ strict: false });
  const { member } = search;
  const members = usePages<UserView>('users?limit=1000').data?.filter(({ role }) => role === 'member') ?? [];
  const tab = search.tab === 'projects' || search.tab === 'memory' ? search.tab : 'files';

  return (
    <Page
      title={TABS[tab].title}
      description={`What ${agent.name} ${TABS[tab].verb} ${member ? "in this member's chats and plans" : "in admins' chats and unattended work"}.`}
      actions={
        members.length > 0 && (
          <Select
            aria-label="Whose workspace"
            value={member ?? ''}
            onChange={({ target }) =>
              navigate({ to: '.', search: { tab, member: target.value || undefined } })
            }
          >
            <option value="">The agent's own</option>
            {members.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </Select>
        )
      }
    >
      <div className="flex flex-col gap-3">
        {tab === 'files' && <Files agent={agent} path={search.path ?? ''} />}
        {tab === 'projects' && <Projects agent={agent} />}
        {tab === 'memory' && <Entries agent={agent} member={member} />}
      </div>
    </Page>
  );
}
