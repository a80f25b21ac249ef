import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { ChangeView } from '../../../../src/api.ts';
import { useAgents } from '../../api/agents.ts';
import { plural } from '../../ui/figures.ts';
import { Notice } from '../../ui/notice.tsx';
import { Card, Section } from '../../ui/page.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { isActive, Status } from './status.tsx';

/** Where a change stands now. */
export function Facts({ change }: { change: ChangeView }): ReactNode {
  const { agentId, project, branch, base, chatId, conflicts, takenAs, publication } = change;
  const agent = useAgents().data?.find(({ id }) => id === agentId);

  return (
    <div className="-mt-3 flex flex-col gap-3">
      <div className="flex flex-wrap items-center gap-2 text-muted text-sm">
        <Status change={change} />
        <span className="wrap-anywhere">
          <Link to="/agents/$agent/changes" params={{ agent: agent?.slug ?? agentId }} className="link">
            {agent?.name ?? 'A removed agent'}
          </Link>{' '}
          · {project} · {branch} into {base}
        </span>
        {chatId && (
          <Link to="/chats/$chat" params={{ chat: chatId }} className="link">
            Open chat
          </Link>
        )}
      </div>
      {isActive(change) && !!conflicts?.length && (
        <Notice tone="warn" title={`It no longer merges into ${base}. Ask the agent to rebase it.`}>
          The conflicts are in {conflicts.join(', ')}.
        </Notice>
      )}
      {takenAs && isActive(change) && <Notice>It was taken into your repository as {takenAs}.</Notice>}
      {publication && <Publication {...publication} />}
    </div>
  );
}

const PUBLICATION = {
  sending: { tone: 'neutral', title: 'It is being published.' },
  sent: { tone: 'good', title: 'It was published.' },
  failed: { tone: 'bad', title: 'It could not be published.' },
} as const;

function Publication({ state, url, error }: NonNullable<ChangeView['publication']>): ReactNode {
  const link = url && /^https?:\/\//.test(url) && (
    <a href={url} target="_blank" rel="noreferrer" className="link py-1">
      Open the pull request
    </a>
  );

  return (
    <Notice {...PUBLICATION[state]} actions={link}>
      {error}
    </Notice>
  );
}

export function Commits({ change: { commits, totals } }: { change: ChangeView }): ReactNode {
  if (commits.length === 0) return null;
  const description = commits.length < totals.commits && `These are the latest ${commits.length}.`;

  return (
    <Section title={plural(totals.commits, 'commit')} description={description}>
      <Card className="divide-y">
        {commits.map(({ id, subject, author, createdAt }) => (
          <p key={id} className="flex flex-wrap items-baseline gap-x-3 px-3 py-2 text-sm">
            <span className="wrap-anywhere flex-1 basis-56">{subject}</span>
            <span className="wrap-anywhere text-muted text-xs">
              {author} · <RelativeTime time={createdAt} /> · <code>{id.slice(0, 10)}</code>
            </span>
          </p>
        ))}
      </Card>
    </Section>
  );
}
