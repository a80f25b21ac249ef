import {
  type MutateOptions,
  QueryClient,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from '@tanstack/react-query';
import { useRef } from 'react';
import type { Page, Subject } from '../../../src/api.ts';
import { toast } from '../ui/toast.tsx';
import { ApiError, api, withQuery } from './client.ts';

declare module '@tanstack/react-query' {
  interface Register {
    queryMeta: {
      refreshOn?: Subject[];
      /** Read again after any change, even while the tab is hidden. */
      isAlwaysCurrent?: boolean;
    };
  }
}

export const queryClient = new QueryClient({
  defaultOptions: {
    // A server on this machine can be reached even when the browser thinks it is offline.
    queries: {
      networkMode: 'always',
      retry: (failures, error) => failures < 2 && error instanceof ApiError && error.isPassing,
    },
    mutations: { networkMode: 'always' },
  },
});

type Options<Answer> = Omit<UseQueryOptions<Answer>, 'queryKey' | 'queryFn'> & { refreshOn?: Subject[] };

/** Reads a path, and again whenever the server says that one of `refreshOn` has changed. */
export function useApi<Answer>(
  path: string,
  { refreshOn, ...options }: Options<Answer> = {},
): UseQueryResult<Answer> {
  return useQuery({
    queryKey: [path],
    queryFn: () => api.get<Answer>(path),
    meta: { refreshOn },
    ...options,
  });
}

/** Reads a list a page at a time. `data` is the items so far. */
export function usePages<Item>(
  path: string,
  { refreshOn, enabled }: Pick<Options<Item>, 'refreshOn'> & { enabled?: boolean } = {},
): UseInfiniteQueryResult<Item[]> {
  return useInfiniteQuery({
    queryKey: [path, 'pages'],
    queryFn: ({ pageParam }) => api.get<Page<Item>>(withQuery(path, { cursor: pageParam })),
    initialPageParam: '',
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    meta: { refreshOn },
    enabled,
  });
}

/** For a list that is never long, such as one with an item for each agent. */
export async function readAll<Item>(path: string): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | null = '';
  while (cursor !== null) {
    const page: Page<Item> = await api.get(withQuery(path, { limit: 1000, cursor }));
    items.push(...page.items);
    cursor = page.next;
  }
  return items;
}

interface ActionOptions<Result> {
  /** If it returns a promise, as leaving the page does, the action is under way until that settles. */
  onSuccess?(result: Result): unknown;
  /** The caller shows `error` itself, as a form does. */
  isErrorShown?: boolean;
}

/**
 * Changes something, then reads again whatever is on the screen. A failure is shown as a toast. Asking for the same
 * again while it is under way does nothing.
 */
export function useAction<Input = void, Result = unknown>(
  act: (input: Input) => Promise<Result>,
  { onSuccess, isErrorShown }: ActionOptions<Result> = {},
): UseMutationResult<Result, Error, Input> {
  // Not `isPending`, which is known only after the next render. All functions, such as a form's, count as the same.
  const { current: underWay } = useRef(
    new Map<string | undefined, MutateOptions<Result, Error, Input> | undefined>(),
  );

  const mutation = useMutation({
    mutationFn: (input: Input) => act(input),
    async onSuccess(result, input, ...rest) {
      // The library would call this only for a caller that is still on the screen, and a saved dialog has closed.
      underWay.get(JSON.stringify(input))?.onSuccess?.(result, input, ...rest);
      const sequel = onSuccess?.(result);
      void queryClient.invalidateQueries();
      await sequel;
    },
    onSettled: (_result, _error, input) => void underWay.delete(JSON.stringify(input)),
    onError: (error) => isErrorShown || toast(error.message, 'bad'),
  });

  return {
    ...mutation,
    mutate(...request) {
      const key = JSON.stringify(request[0]);
      if (underWay.has(key)) return;
      underWay.set(key, request[1]);
      request[1] &&= { ...request[1], onSuccess: undefined };
      mutation.mutate(...request);
    },
  };
}
