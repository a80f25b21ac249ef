import { useQuery } from '@tanstack/react-query';
import type { DelegationView, Page, QuestionView } from '../../../src/api.ts';
import { readAll, useApi } from './queries.ts';

/** All that were asked in a chat, open or not. With no chat, none. */
export function useQuestionsIn(chatId: string | undefined): QuestionView[] {
  const { data = [] } = useQuery({
    queryKey: ['all questions', chatId],
    queryFn: () => readAll<QuestionView>(`questions?chat=${chatId}`),
    meta: { refreshOn: ['errands'] },
    enabled: !!chatId,
  });
  return data;
}

export function useDelegationsOf(turnId: string): DelegationView[] {
  const path = `delegations?turn=${turnId}`;
  return (
    useApi<Page<DelegationView>>(path, { refreshOn: ['errands', 'turns', 'agents', 'server'] }).data?.items ??
    []
  );
}
