import { ChevronRight, History as HistoryIcon, RotateCcw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { VersionSummary, VersionView } from '../../../../src/api.ts';
import { useApi, usePages } from '../../api/queries.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { More } from '../../ui/more.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { Changes } from './changes.tsx';

interface HistoryProps {
  agentId: string;
  /** The text in the editor. */
  source: string;
  onRestore(source: string): void;
}

export function History(props: HistoryProps): ReactNode {
  const versions = usePages<VersionSummary>(`agents/${props.agentId}/versions`, { refreshOn: ['agents'] });
  const [open, setOpen] = useState<number>();

  return (
    <Loaded query={versions}>
      {(items) => (
        <div className="flex min-h-0 flex-1 flex-col overflow-y-auto">
          <ul className="divide-y border-b">
            {items.map(({ version, createdAt }, index) => (
              <li key={version}>
                <button
                  type="button"
                  aria-expanded={open === version}
                  className="group flex h-11 w-full items-center gap-2 px-3 text-sm -outline-offset-2 hover:bg-hover"
                  onClick={() => setOpen(open === version ? undefined : version)}
                >
                  <ChevronRight className="text-faint transition-transform group-aria-expanded:rotate-90" />
                  <span className="font-medium">Version {version}</span>
                  {index === 0 && <Badge tone="good">Running</Badge>}
                  <RelativeTime time={createdAt} className="ml-auto text-muted" />
                </button>
                {open === version && <Version {...props} version={version} />}
              </li>
            ))}
          </ul>
          <More query={versions} />
          {items.length === 1 && open === undefined && (
            <Empty icon={HistoryIcon} title="No edits yet">
              Every save with no errors is kept, whether it was made here or on disk.
            </Empty>
          )}
        </div>
      )}
    </Loaded>
  );
}

function Version({ agentId, version, source, onRestore }: HistoryProps & { version: number }): ReactNode {
  const query = useApi<VersionView>(`agents/${agentId}/versions/${version}`);
  const earlier = useApi<VersionView>(`agents/${agentId}/versions/${version - 1}`, { enabled: version > 1 });

  return (
    <Loaded query={query}>
      {(found) => (
        <div className="flex flex-col gap-2.5 px-3 pb-3">
          {version === 1 ? (
            <Changes from="" to={found.source} />
          ) : (
            <Loaded query={earlier}>{(before) => <Changes from={before.source} to={found.source} />}</Loaded>
          )}
          {found.source !== source && (
            <Button size="sm" icon={RotateCcw} className="self-end" onClick={() => onRestore(found.source)}>
              Restore this version
            </Button>
          )}
        </div>
      )}
    </Loaded>
  );
}
