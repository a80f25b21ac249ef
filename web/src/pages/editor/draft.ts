import { keepPreviousData, type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useMemo } from 'react';
import type { BookView, CheckView } from '../../../../src/api.ts';
import { api, withQuery } from '../../api/client.ts';
import { type Kept, useKept } from '../../ui/kept.ts';
import { useSettled } from '../../ui/settled.ts';
import { type Choice, type Merge, merge } from './merge.ts';

/** Unsaved text, with the text of the file that it was begun from. */
interface Edit {
  source: string;
  base: string;
}

export interface Draft {
  source: string;
  isDirty: boolean;
  /** The file changed under the edit, and `source` has those changes too. */
  isMerged: boolean;
  /** While there are any, `source` is the edit alone. */
  overlaps: Merge['overlaps'];
  change(source: string): void;
  /** Takes this text in place of both the edit and the file's. */
  replace(source: string): void;
  settle(choice: Choice): void;
  /** The edit as it would be in that text of the file. Nothing if the two overlap. */
  over(onDisk: string): string | undefined;
  /** What was typed since `shown` was sent stays, as an edit of the saved file. */
  saved(shown: string): void;
}

export function bookPath(path: string): string {
  return withQuery('books/file', { path });
}

export function useKeptEdit(agentIdOrPath: string): [Edit | undefined, Kept<Edit>] {
  return useKept(`book ${agentIdOrPath}`);
}

/** It is kept by the agent, and so follows a file that moves. A book with no agent yet has only its path. */
function useEdit(path: string, agentId: string | undefined): [Edit | undefined, Kept<Edit>] {
  const [ofPath, byPath] = useKeptEdit(path);
  const [ofAgent, byAgent] = useKeptEdit(agentId ?? path);

  const kept: Kept<Edit> = {
    get: () => byAgent.get() ?? byPath.get(),
    set(edit) {
      if (agentId) byPath.set(undefined);
      byAgent.set(edit);
    },
  };
  return [ofAgent ?? ofPath, kept];
}

/**
 * Follows the file, with whatever has been typed merged into it. Only typing stores a merge, so a tab whose copy of
 * the file is out of date cannot undo anything.
 */
export function useDraft(book: BookView, agentId: string | undefined): Draft {
  const [edit, kept] = useEdit(book.path, agentId);
  const { base, source: mine } = edit ?? { base: book.source, source: book.source };
  const merged = useMemo(() => merge(base, mine, book.source), [base, mine, book.source]);

  const { overlaps } = merged;
  const source = overlaps.length > 0 ? mine : merged.text('mine');
  const keep = (text: string, from: string): void =>
    kept.set(text === from ? undefined : { source: text, base: from });

  return {
    source,
    isDirty: source !== book.source,
    isMerged: source !== mine && source !== book.source,
    overlaps,
    change: (text) => keep(text, overlaps.length > 0 ? base : book.source),
    replace: (text) => keep(text, book.source),
    settle: (choice) => keep(merged.text(choice), book.source),
    over(onDisk) {
      const joined = merge(base, mine, onDisk);
      return joined.overlaps.length > 0 ? undefined : joined.text('mine');
    },
    saved(shown) {
      const now = kept.get()?.source ?? mine;
      keep(now === mine ? shown : now, shown);
    },
  };
}

/** What the server makes of the text, once the typing has paused. */
export function useCheck(path: string, text: string): UseQueryResult<CheckView & { source: string }> {
  const source = useSettled(text);

  return useQuery({
    queryKey: ['check', path, source],
    queryFn: async ({ signal }) => ({
      ...(await api.post<CheckView>('books/check', { path, source }, { signal })),
      source,
    }),
    placeholderData: keepPreviousData,
    gcTime: 0,
    meta: { refreshOn: ['agents'] },
  });
}
