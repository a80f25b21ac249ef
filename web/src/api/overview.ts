import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { LinkProps } from '@tanstack/react-router';
import type {
  AgentOverview,
  AgentView,
  ApprovalView,
  CeilingView,
  InboxItem,
  Need,
  Page,
} from '../../../src/api.ts';
import type { Tone } from '../ui/badge.tsx';
import { readAll, useApi } from './queries.ts';
import { useMe } from './session.ts';

/** Budgets and ceilings begin anew with no news from the server. */
const AT_LEAST_EVERY_MS = 60_000;

/** By agent id. */
export function useOverview(): Partial<Record<string, AgentOverview>> {
  const { data = {} } = useQuery({
    queryKey: ['all overviews'],
    queryFn: async () =>
      Object.fromEntries((await readAll<AgentOverview>('overview')).map((item) => [item.agentId, item])),
    meta: { refreshOn: ['turns', 'chats', 'agents', 'plans', 'server'] },
    refetchInterval: AT_LEAST_EVERY_MS,
    staleTime: AT_LEAST_EVERY_MS,
  });
  return data;
}

/** All that the user should act on or know of. */
export function useNeeds(): UseQueryResult<Need[]> {
  return useQuery({
    queryKey: ['all needs'],
    queryFn: () => readAll<Need>('needs'),
    meta: { isAlwaysCurrent: true },
    refetchInterval: AT_LEAST_EVERY_MS,
    refetchIntervalInBackground: true,
    staleTime: AT_LEAST_EVERY_MS,
  });
}

export function unreadAmong(needs: Need[] = []): InboxItem[] {
  return needs.flatMap(({ kind, detail }) => (isUnread(kind) ? (detail as InboxItem) : []));
}

export function isUnread(kind: string): boolean {
  return kind === 'report' || kind === 'failure';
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

/** The monthly ceilings, the fullest first. A member gets none. */
export function useCeilings(): CeilingView[] {
  const options = { refreshOn: ['server' as const], enabled: useMe().isAdmin };
  return useApi<Page<CeilingView>>('ceilings', options).data?.items ?? [];
}

const TONES: Partial<Record<string, Tone>> = {
  working: 'good',
  paused: 'neutral',
  waiting: 'accent',
  'waiting for teammates': 'accent',
  'broken book': 'bad',
};

/** The server's word for what an agent is doing, or nothing if it is idle or not known yet. */
export function stateOf(overview: AgentOverview | undefined): { label: string; tone: Tone } | undefined {
  if (!overview || overview.state === 'idle') return undefined;
  const { state } = overview;
  return { label: state.charAt(0).toUpperCase() + state.slice(1), tone: TONES[state] ?? 'warn' };
}

/** Where an agent's name leads: to the chat that waits for an approval, or else to a new one. */
export function placeOf({ slug }: AgentView, overview: AgentOverview | undefined): LinkProps {
  return overview?.state === 'needs approval' && overview.chatId
    ? { to: '/chats/$chat', params: { chat: overview.chatId } }
    : { to: '/agents/$agent', params: { agent: slug } };
}
