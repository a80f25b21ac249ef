import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type {
  AgentOverview,
  AgentView,
  ApprovalView,
  CeilingView,
  DeliveryView,
  InboxItem,
  OutageView,
  Page,
  TurnView,
} from '../../../src/api.ts';
import type { Tone } from '../ui/badge.tsx';
import { readAll, useApi } from './queries.ts';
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

/** A member gets none. */
export function useOutages(): OutageView[] {
  const options = { refreshOn: ['turns' as const], enabled: useMe().isAdmin };
  return useApi<Page<OutageView>>('outages', options).data?.items ?? [];
}

/** The monthly ceilings, the fullest first. A member gets none. */
export function useCeilings(): CeilingView[] {
  const options = { refreshOn: ['server' as const], enabled: useMe().isAdmin };
  return useApi<Page<CeilingView>>('ceilings', options).data?.items ?? [];
}

/** Those that wait for an admin to let them go on. A member gets none. */
export function useStoppedTurns(): TurnView[] {
  const options = { refreshOn: ['turns' as const], enabled: useMe().isAdmin };
  return useApi<Page<TurnView>>('turns?state=stopped&limit=20', options).data?.items ?? [];
}

/** The latest notification that could not be delivered, if there is one and the user is an admin. */
export function useFailingNotification(): DeliveryView | undefined {
  const options = { refreshOn: ['server' as const], enabled: useMe().isAdmin };
  return useApi<Page<DeliveryView>>('notifications/failing?limit=1', options).data?.items[0];
}

/** The one thing most worth saying about an agent, or nothing if it is idle. */
export function stateOf(
  agent: AgentView,
  overview: AgentOverview | undefined,
): { label: string; tone: Tone } | undefined {
  if (overview?.awaitingApproval) return { label: 'Needs approval', tone: 'warn' };
  if (overview?.running) return { label: 'Working', tone: 'good' };
  if (agent.book?.diagnostics.some(({ severity }) => severity === 'error')) {
    return { label: 'Broken book', tone: 'bad' };
  }
  if (agent.waitingFor?.kind === 'paused') return { label: 'Paused', tone: 'neutral' };
  if (agent.waitingFor?.kind === 'hold') return { label: 'On hold', tone: 'warn' };
  return overview?.queued ? { label: `${overview.queued} queued`, tone: 'accent' } : undefined;
}
