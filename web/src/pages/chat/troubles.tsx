import { Link } from '@tanstack/react-router';
import { Archive, BookX, Pause } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AgentView, Page, SourceView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { useMe, useServer } from '../../api/session.ts';
import { BrokenBook } from '../../parts/broken-book.tsx';
import { Hold, isNoHarness, subjectOf } from '../../parts/hold.tsx';
import { Button, buttonClass } from '../../ui/button.tsx';
import { Notice } from '../../ui/notice.tsx';

/** Whatever keeps an agent from answering, or from answering as its book says. */
export function Troubles({ agent }: { agent: AgentView }): ReactNode {
  const { isAdmin } = useMe();
  const { holds = [] } = useServer().data ?? {};
  const resume = useAction(() => api.post(`agents/${agent.id}/resume`));
  const { waitingFor, book } = agent;
  const hold =
    waitingFor?.kind === 'hold' &&
    (holds.find((it) => waitingFor.message.startsWith(`${subjectOf(it)} is on hold`)) ??
      holds.find(isNoHarness));

  return (
    <div className="flex max-h-[52dvh] flex-col gap-2 overflow-y-auto empty:hidden">
      {hold && <Hold hold={hold} />}
      {agent.isArchived && (
        <Notice
          icon={Archive}
          actions={
            isAdmin && (
              <Link
                to="/agents/$agent/book"
                params={{ agent: agent.id }}
                className={buttonClass({ size: 'sm' })}
              >
                Restore…
              </Link>
            )
          }
        >
          {agent.name} is removed, so it does not answer.
        </Notice>
      )}
      {agent.isPaused && (
        <Notice
          tone="warn"
          icon={Pause}
          actions={
            isAdmin && (
              <Button size="sm" onClick={() => resume.mutate()}>
                Resume
              </Button>
            )
          }
        >
          {agent.name} is paused, so messages wait.
        </Notice>
      )}
      {book && <BrokenBook path={book.path} diagnostics={book.diagnostics} />}
      <FailedKnowledge agent={agent} />
    </div>
  );
}

function FailedKnowledge({ agent }: { agent: AgentView }): ReactNode {
  const { data } = useApi<Page<SourceView>>(`agents/${agent.id}/knowledge`, {
    refreshOn: ['agents'],
    refetchInterval: ({ state }) => !!state.data?.items.some((item) => item.state === 'indexing') && 2000,
  });
  const failed = data?.items.filter(({ state }) => state === 'failed') ?? [];
  if (failed.length === 0) return null;

  return (
    <Notice tone="warn" icon={BookX} title={`${agent.name} cannot read some of its knowledge`}>
      {failed.map(({ source, error }) => `${source}: ${error}`).join('\n')}
    </Notice>
  );
}
