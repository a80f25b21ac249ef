import { type UseQueryResult, useSuspenseQuery } from '@tanstack/react-query';
import type { ServerView, User } from '../../../src/api.ts';
import { api } from './client.ts';
import { useApi } from './queries.ts';

type Me = Pick<User, 'id' | 'name' | 'role' | 'timeZone'>;

/** Someone with no zone yet gets the browser's, so that "tomorrow at nine" means their nine. */
async function readMe(): Promise<Me> {
  const me = await api.get<Me>('me');
  if (me.timeZone !== null) return me;

  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  return api.patch<Me>('me', { timeZone }).catch(() => me);
}

export const meQuery = { queryKey: ['me'], queryFn: readMe, staleTime: Number.POSITIVE_INFINITY };

export function useMe(): Me & { isAdmin: boolean } {
  const { data } = useSuspenseQuery(meQuery);
  return { ...data, isAdmin: data.role === 'admin' };
}

export function useServer(): UseQueryResult<ServerView> {
  return useApi('server', { refreshOn: ['server', 'agents'], staleTime: 30_000 });
}
