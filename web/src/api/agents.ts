import { queryOptions, type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { AgentView } from '../../../src/api.ts';
import { readAll, useApi } from './queries.ts';

async function readAgents(): Promise<AgentView[]> {
  const agents = await readAll<AgentView>('agents');
  return agents.sort((a, b) => a.name.localeCompare(b.name));
}

export const agentsQuery = queryOptions({
  queryKey: ['all agents'],
  queryFn: readAgents,
  meta: { refreshOn: ['agents', 'server'] },
  staleTime: 60_000,
});

/** Every agent that the user may see, by name. */
export function useAgents(): UseQueryResult<AgentView[]> {
  return useQuery(agentsQuery);
}

/** Finds archived agents too. */
export function useAgent(idOrSlug: string): UseQueryResult<AgentView> {
  const { data: agents } = useAgents();
  return useApi<AgentView>(`agents/${encodeURIComponent(idOrSlug)}`, {
    refreshOn: ['agents', 'server'],
    placeholderData: agents?.find(({ id, slug }) => id === idOrSlug || slug === idOrSlug),
    staleTime: 60_000,
  });
}

/** From the one that was removed last. */
export function useRemovedAgents(): AgentView[] {
  const { data = [] } = useQuery({
    queryKey: ['all removed agents'],
    queryFn: () => readAll<AgentView>('agents?removed=true'),
    meta: { refreshOn: ['agents'] },
  });
  return data;
}
