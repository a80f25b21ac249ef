import { Brain } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AgentView } from '../../../../src/features/agents/routes.ts';
import type { MemoryView } from '../../../../src/features/agents/workspace-routes.ts';
import { usePages } from '../../api/queries.ts';
import { Rows } from '../../ui/rows.tsx';
import { Empty } from '../../ui/states.tsx';

export function Memory({ agent }: { agent: AgentView }): ReactNode {
  const query = usePages<MemoryView>(`agents/${agent.id}/memory`, { refreshOn: ['turns'] });

  return (
    <>
      {!!query.data?.length && (
        <p className="px-1 text-muted text-sm">
          Shared by everyone who chats with {agent.name}. To drop an entry, ask it to forget that.
        </p>
      )}
      <Rows
        query={query}
        empty={
          <Empty icon={Brain} title="Nothing remembered">
            Unless its book says CLOSED, {agent.name} saves facts here for later chats.
          </Empty>
        }
      >
        {({ number, text }) => (
          <li key={number} className="flex items-baseline gap-3 px-4 py-3">
            <span className="min-w-4 text-muted text-xs tabular-nums">{number}</span>
            <p className="wrap-anywhere flex-1 whitespace-pre-wrap">{text}</p>
          </li>
        )}
      </Rows>
    </>
  );
}
