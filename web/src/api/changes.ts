import { useQuery } from '@tanstack/react-query';
import type { ChangeView } from '../../../src/api.ts';
import { readAll } from './queries.ts';

/** `filter` is the query string of the list. */
export function useChanges(filter: string): ChangeView[] {
  const { data = [] } = useQuery({
    queryKey: ['all changes', filter],
    queryFn: () => readAll<ChangeView>(`changes?${filter}`),
    meta: { refreshOn: ['changes'] },
    staleTime: 60_000,
  });
  return data;
}
