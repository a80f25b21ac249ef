import { GitBranch } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AgentView, ChangeView } from '../../../../src/api.ts';
import { usePages } from '../../api/queries.ts';
import { Changes } from '../../parts/changes.tsx';
import { More } from '../../ui/more.tsx';
import { Page } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';

export function ChangesPage({ agent }: { agent: AgentView }): ReactNode {
  const query = usePages<ChangeView>(`agents/${agent.id}/changes`, { refreshOn: ['changes'] });

  return (
    <Page title="Changes" description={`The branches that ${agent.name} has worked on, newest first.`}>
      <div className="flex flex-col gap-3">
        <Loaded query={query}>
          {(changes) =>
            changes.length > 0 ? (
              <Changes changes={changes} />
            ) : (
              <Empty icon={GitBranch} title="No changes yet">
                What {agent.name} commits to a repository under USE PROJECT shows up here.
              </Empty>
            )
          }
        </Loaded>
        <More query={query} />
      </div>
    </Page>
  );
}
