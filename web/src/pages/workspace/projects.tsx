import { Link } from '@tanstack/react-router';
import { ExternalLink, FolderGit2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AgentView, ProjectView } from '../../../../src/api.ts';
import { withQuery } from '../../api/client.ts';
import { usePages } from '../../api/queries.ts';
import { Badge } from '../../ui/badge.tsx';
import { buttonClass } from '../../ui/button.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty } from '../../ui/states.tsx';
import { useMember } from './member.ts';

export function Projects({ agent }: { agent: AgentView }): ReactNode {
  const query = usePages<ProjectView>(withQuery(`agents/${agent.id}/projects`, { member: useMember() }), {
    refreshOn: ['turns'],
  });

  return (
    <Rows
      query={query}
      empty={
        <Empty icon={FolderGit2} title="No projects yet">
          Ask {agent.name} to build something, or name a repository in its book with USE PROJECT.
        </Empty>
      }
    >
      {(project) => <Project key={project.name} {...project} />}
    </Rows>
  );
}

function Project({ name, runtime }: ProjectView): ReactNode {
  return (
    <li className="flex items-center gap-2.5 py-2.5 pr-2.5 pl-4">
      <FolderGit2 className="text-accent" />
      <span className="truncate font-medium">{name}</span>
      {runtime && <Badge tone="good">Served</Badge>}
      <Link
        to="."
        search={{ path: `projects/${name}/` }}
        className={`${buttonClass({ size: 'sm', variant: 'ghost' })} ml-auto`}
      >
        Files
      </Link>
      {runtime && (
        <a href={runtime.url} target="_blank" rel="noreferrer" className={buttonClass({ size: 'sm' })}>
          Open
          <ExternalLink className="size-3.5" />
        </a>
      )}
    </li>
  );
}
