import { ChevronRight, History as HistoryIcon, RotateCcw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ReplacedView, VersionSummary, VersionView } from '../../../../src/api.ts';
import { withQuery } from '../../api/client.ts';
import { useApi, usePages } from '../../api/queries.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { More } from '../../ui/more.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { Changes } from './changes.tsx';

interface HistoryProps {
  path: string;
  agentId: string | undefined;
  /** The text in the editor. */
  source: string;
  onRestore(source: string): void;
}

export function History(props: HistoryProps): ReactNode {
  const { path, agentId, source } = props;
  const versions = usePages<VersionSummary>(`agents/${agentId}/versions`, {
    refreshOn: ['agents'],
    enabled: !!agentId,
  });
  const replaced = usePages<ReplacedView>(withQuery('books/replaced', { path }), { refreshOn: ['agents'] });
  const [open, setOpen] = useState<VersionSummary['version'] | ReplacedView['id']>();

  return (
    <Loaded query={agentId ? versions : { ...versions, data: [] }}>
      {(items) => {
        const entries = [...items, ...(replaced.data ?? [])].sort((a, b) =>
          b.createdAt.localeCompare(a.createdAt),
        );
        return (
          <div className="flex min-h-0 flex-1 flex-col overflow-y-auto">
            <ul className="divide-y border-b">
              {entries.map((entry) => {
                const key = 'id' in entry ? entry.id : entry.version;
                return (
                  <li key={key}>
                    <button
                      type="button"
                      aria-expanded={open === key}
                      className="group flex h-11 w-full items-center gap-2 px-3 text-sm -outline-offset-2 hover:bg-hover"
                      onClick={() => setOpen(open === key ? undefined : key)}
                    >
                      <ChevronRight className="text-faint transition-transform group-aria-expanded:rotate-90" />
                      <span className="font-medium">
                        {'id' in entry ? 'Replaced text' : `Version ${key}`}
                      </span>
                      {entry === items[0] && <Badge tone="good">Running</Badge>}
                      {'id' in entry && <Badge tone="warn">Had errors</Badge>}
                      <RelativeTime time={entry.createdAt} className="ml-auto text-muted" />
                    </button>
                    {open === key &&
                      ('id' in entry ? (
                        <Text {...props} text={entry.source}>
                          <Changes from={source} to={entry.source} />
                        </Text>
                      ) : (
                        <Version {...props} version={entry.version} />
                      ))}
                  </li>
                );
              })}
            </ul>
            <More query={versions} />
            {entries.length <= (agentId ? 1 : 0) && open === undefined && (
              <Empty icon={HistoryIcon} title="No edits yet">
                Every save with no errors is kept, whether it was made here or on disk. So is a text with
                errors that a save here replaces.
              </Empty>
            )}
          </div>
        );
      }}
    </Loaded>
  );
}

function Version({ version, ...props }: HistoryProps & { version: number }): ReactNode {
  const query = useApi<VersionView>(`agents/${props.agentId}/versions/${version}`);
  const earlier = useApi<VersionView>(`agents/${props.agentId}/versions/${version - 1}`, {
    enabled: version > 1,
  });

  return (
    <Loaded query={query}>
      {(found) => (
        <Text {...props} text={found.source}>
          {version === 1 ? (
            <Changes from="" to={found.source} />
          ) : (
            <Loaded query={earlier}>{(before) => <Changes from={before.source} to={found.source} />}</Loaded>
          )}
        </Text>
      )}
    </Loaded>
  );
}

function Text({
  text,
  source,
  onRestore,
  children,
}: HistoryProps & { text: string; children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-col gap-2.5 px-3 pb-3">
      {children}
      {text !== source && (
        <Button size="sm" icon={RotateCcw} className="self-end" onClick={() => onRestore(text)}>
          Restore this version
        </Button>
      )}
    </div>
  );
}
