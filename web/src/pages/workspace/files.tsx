import { Link } from '@tanstack/react-router';
import { ChevronRight, File, FileQuestion, Folder, FolderOpen, Link2, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AgentView, EntryView } from '../../../../src/api.ts';
import { withQuery } from '../../api/client.ts';
import { usePages } from '../../api/queries.ts';
import { classes } from '../../ui/classes.ts';
import { fileSize } from '../../ui/figures.ts';
import { More } from '../../ui/more.tsx';
import { Card } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { useMember } from './member.ts';
import { Preview } from './preview.tsx';

const ICONS: Record<string, LucideIcon> = { folder: Folder, file: File, link: Link2 };
const ROW = 'flex h-10 items-center gap-2.5 px-4 text-sm';

/** A folder's path is empty or ends in a slash. */
export function Files({ agent, path }: { agent: AgentView; path: string }): ReactNode {
  return (
    <>
      <Trail path={path} />
      <Card className="flex flex-col overflow-hidden">
        {path === '' || path.endsWith('/') ? (
          <Listing agent={agent} path={path} />
        ) : (
          <Preview key={path} agentId={agent.id} path={path} />
        )}
      </Card>
    </>
  );
}

function Trail({ path }: { path: string }): ReactNode {
  const member = useMember();
  const names = path.split('/').filter(Boolean);
  const steps = ['All files', ...names].map((name, depth) => ({
    name,
    path: names
      .slice(0, depth)
      .map((folder) => `${folder}/`)
      .join(''),
  }));

  return (
    <nav aria-label="Folders" className="wrap-anywhere flex flex-wrap items-center gap-1 px-1 text-sm">
      {steps.slice(0, -1).map((step) => (
        <span key={step.path} className="flex items-center gap-1 text-muted">
          <Link
            to="."
            search={{ path: step.path, member }}
            activeOptions={{ exact: true }}
            className="rounded py-0.5 hover:text-ink"
          >
            {step.name}
          </Link>
          <ChevronRight className="size-3.5 text-faint" />
        </span>
      ))}
      {/* The link that led here is gone, so a keyboard's place on the page moves to this. */}
      <h2 key={path} tabIndex={-1} ref={takeLostFocus} className="py-0.5 font-medium outline-none">
        {steps.at(-1)?.name}
      </h2>
    </nav>
  );
}

function takeLostFocus(heading: HTMLElement | null): void {
  if (document.activeElement === document.body && location.search) heading?.focus();
}

function Listing({ agent, path }: { agent: AgentView; path: string }): ReactNode {
  const query = usePages<EntryView>(
    withQuery(`agents/${agent.id}/workspace`, { path, member: useMember() }),
    {
      refreshOn: ['turns'],
    },
  );

  return (
    <Loaded query={query}>
      {(entries) =>
        entries.length === 0 ? (
          <Empty icon={FolderOpen} title={path ? 'This folder is empty' : 'No files yet'}>
            {!path && `Whatever ${agent.name} writes or is sent will be here.`}
          </Empty>
        ) : (
          <>
            <ul className="divide-y">
              {entries.map((entry) => (
                <li key={path + entry.name}>
                  <Row entry={entry} folder={path} />
                </li>
              ))}
            </ul>
            <More query={query} />
          </>
        )
      }
    </Loaded>
  );
}

function Row({
  entry: { name, kind, size, modifiedAt },
  folder,
}: {
  entry: EntryView;
  folder: string;
}): ReactNode {
  const Icon = ICONS[kind] ?? FileQuestion;
  const label = (
    <>
      <Icon className={kind === 'folder' ? 'text-accent' : 'text-muted'} />
      <span className="flex-1 truncate">{name}</span>
    </>
  );

  if (kind !== 'folder' && kind !== 'file') {
    return (
      <div className={classes(ROW, 'text-muted')}>
        {label}
        {kind === 'link' ? 'A link, never followed' : 'Not a regular file'}
      </div>
    );
  }

  const member = useMember();
  const path = folder + name + (kind === 'folder' ? '/' : '');
  return (
    <Link to="." search={{ path, member }} className={classes(ROW, '-outline-offset-2 hover:bg-hover')}>
      {label}
      {size !== null && <span className="text-muted tabular-nums">{fileSize(size)}</span>}
      {modifiedAt && <RelativeTime time={modifiedAt} className="w-28 text-right text-muted max-sm:hidden" />}
    </Link>
  );
}
