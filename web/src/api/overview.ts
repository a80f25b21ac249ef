import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { AgentView } from '../../../src/http/routes/agents.ts';
import type { AgentOverview, InboxItem } from '../../../src/http/routes/overview.ts';
import type { ApprovalView } from '../../../src/queue/approval.ts';
import type { Tone } from '../ui/badge.tsx';
import { readAll } from './queries.ts';
import { useMe } from './session.ts';

/** By agent id. */
export function useOverview(): Partial<Record<string, AgentOverview>> {
  const { data = {} } = useQuery({
    queryKey: ['all overviews'],
    queryFn: async () =>
      Object.fromEntries((await readAll<AgentOverview>('overview')).map((item) => [item.agentId, item])),
    meta: { refreshOn: ['turns', 'chats', 'agents', 'plans'] },
  });
  return data;
}

export function useUnread(): UseQueryResult<InboxItem[]> {
  return useQuery({
    queryKey: ['all unread'],
    queryFn: () => readAll<InboxItem>('inbox'),
    meta: { refreshOn: ['chats'] },
  });
}

/** The open ones. A member gets none. */
export function useApprovals(): ApprovalView[] {
  const { data = [] } = useQuery({
    queryKey: ['all approvals'],
    queryFn: () => readAll<ApprovalView>('approvals'),
    meta: { refreshOn: ['approvals'] },
    enabled: useMe().isAdmin,
  });
  return data;
}

/** The one thing most worth saying about an agent, or nothing if it is idle. */
export function stateOf(
  agent: AgentView,
  overview: AgentOverview | undefined,
): { label: string; tone: Tone } | undefined {
  if (overview?.awaitingApproval) return { label: 'Needs approval', tone: 'warn' };
  if (overview?.running) return { label: 'Working', tone: 'good' };
  if (agent.book?.diagnostics.some(({ severity }) => severity === 'error'))
    return { label: 'Broken book', tone: 'bad' };
  if (agent.waitingFor?.kind === 'paused') return { label: 'Paused', tone: 'neutral' };
  if (agent.waitingFor?.kind === 'hold') return { label: 'On hold', tone: 'warn' };
  return overview?.queued ? { label: `${overview.queued} queued`, tone: 'accent' } : undefined;
}
