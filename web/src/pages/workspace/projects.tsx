import { Link } from '@tanstack/react-router';
import { ExternalLink, FolderGit2, Play, Square } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AgentView, ProjectView } from '../../../../src/api.ts';
import { api, withQuery } from '../../api/client.ts';
import { useAction, usePages } from '../../api/queries.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button, buttonClass } from '../../ui/button.tsx';
import { Code } from '../../ui/code.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty } from '../../ui/states.tsx';
import { visible } from '../../ui/visible.ts';
import { useMember } from './member.ts';

export function Projects({ agent }: { agent: AgentView }): ReactNode {
  const query = usePages<ProjectView>(withQuery(`agents/${agent.id}/projects`, { member: useMember() }), {
    refreshOn: ['turns', 'agents', 'previews'],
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
      {(project) => <Project key={project.name} agent={agent} project={project} />}
    </Rows>
  );
}

function Project({ agent, project }: { agent: AgentView; project: ProjectView }): ReactNode {
  const { name, runtime, crash, devScript } = project;
  const member = useMember();
  const pathTo = (verb: string): string =>
    withQuery(`agents/${agent.id}/projects/${encodeURIComponent(name)}/${verb}`, { member });

  const start = useAction(() => api.post(pathTo('start'), { mode: devScript ? 'dev' : 'static' }), {
    isErrorShown: true,
  });
  const stop = useAction(() => api.post(pathTo('stop')));

  const isServed = !!runtime && !start.isPending;
  const trouble = !runtime && !start.isPending && (start.error?.message ?? crash);
  const obstacle = agent.isArchived
    ? `Restore ${agent.name} to start it.`
    : agent.isPaused && devScript && `Resume ${agent.name} to start it.`;

  return (
    <li className="flex flex-col gap-2 py-2.5 pr-2.5 pl-4">
      <div className="flex flex-wrap items-center gap-2.5">
        <FolderGit2 className="text-accent" />
        <span className="min-w-0 truncate font-medium">{name}</span>
        {isServed && <Badge tone="good">Served</Badge>}
        {trouble && <Badge tone="bad">{start.error ? 'Did not start' : 'Crashed'}</Badge>}

        <div className="ml-auto flex gap-1.5">
          <Link
            to="."
            search={{ path: `projects/${name}/`, member }}
            className={buttonClass({ size: 'sm', variant: 'ghost' })}
          >
            Files
          </Link>
          {isServed && (
            <a href={runtime.url} target="_blank" rel="noreferrer" className={buttonClass({ size: 'sm' })}>
              Open
              <ExternalLink className="size-3.5" />
            </a>
          )}
          <Button
            size="sm"
            icon={isServed ? Square : Play}
            disabled={!isServed && !!obstacle}
            isBusy={start.isPending || stop.isPending}
            onClick={() => (isServed ? stop : start).mutate()}
          >
            {isServed ? 'Stop' : 'Start'}
          </Button>
        </div>
      </div>

      {!isServed && (
        <p className="wrap-anywhere text-muted text-xs">
          {obstacle ||
            (devScript ? (
              <>
                Start runs its dev script: <code>{visible(devScript)}</code>
              </>
            ) : (
              'Start serves its files.'
            ))}
        </p>
      )}
      {trouble && <Code label="Why" text={trouble} />}
    </li>
  );
}
