import { Brain } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AgentView, MemoryView } from '../../../../src/api.ts';
import { withQuery } from '../../api/client.ts';
import { usePages } from '../../api/queries.ts';
import { Badge } from '../../ui/badge.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty } from '../../ui/states.tsx';
import { useMember } from './member.ts';

export function Memory({ agent }: { agent: AgentView }): ReactNode {
  const query = usePages<MemoryView>(withQuery(`agents/${agent.id}/memory`, { member: useMember() }), {
    refreshOn: ['turns'],
  });

  return (
    <>
      {!!query.data?.length && (
        <p className="px-1 text-muted text-sm">
          Each member has a memory of their own, and sees only the shared entries of any other. To drop an
          entry, ask {agent.name} to forget it.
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
        {({ number, text, isShared }) => (
          <li key={number} className="flex items-baseline gap-3 px-4 py-3">
            <span className="min-w-4 text-muted text-xs tabular-nums">{number}</span>
            <p className="wrap-anywhere flex-1 whitespace-pre-wrap">{text}</p>
            {isShared && <Badge>Shared</Badge>}
          </li>
        )}
      </Rows>
    </>
  );
}
