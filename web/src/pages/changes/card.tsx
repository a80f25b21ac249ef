import { Link } from '@tanstack/react-router';
import { GitBranch } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ChangeView } from '../../../../src/api.ts';
import { useAgents } from '../../api/agents.ts';
import { plural } from '../../ui/figures.ts';
import { RelativeTime } from '../../ui/time.tsx';
import { Counts, Status } from './status.tsx';

export function ChangeCard({ change }: { change: ChangeView }): ReactNode {
  const { id, agentId, title, project, branch, totals, updatedAt } = change;
  const agent = useAgents().data?.find((it) => it.id === agentId);

  return (
    <Link
      to="/changes/$change"
      params={{ change: id }}
      className="flex gap-3 rounded-xl border bg-raised px-4 py-3 shadow-card hover:border-line-strong"
    >
      <GitBranch className="mt-1 text-accent" />
      <span className="flex min-w-0 flex-1 flex-col gap-1">
        <span className="flex items-baseline gap-2">
          <span className="wrap-anywhere line-clamp-2 font-medium">{title}</span>
          <RelativeTime time={updatedAt} className="ml-auto shrink-0 text-muted text-xs" />
        </span>
        <span className="wrap-anywhere text-muted text-sm">
          {agent?.name ?? 'A removed agent'} · {project} · {branch}
        </span>
        <span className="flex flex-wrap items-center gap-2 text-muted text-xs">
          <Status change={change} />
          {totals.commits > 0 && (
            <span>
              {plural(totals.commits, 'commit')}, {plural(totals.files, 'file')} <Counts {...totals} />
            </span>
          )}
        </span>
      </span>
    </Link>
  );
}
