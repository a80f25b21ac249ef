import { keepPreviousData, type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { BookView, CheckView } from '../../../../src/api.ts';
import { api, withQuery } from '../../api/client.ts';
import { useSettled } from '../../ui/settled.ts';
import { readStored, writeStored } from '../../ui/stored.ts';

/** Unsaved text, with the revision of the file that it was begun from. */
interface Edit {
  source: string;
  revision: string;
}

interface Draft extends Edit {
  isDirty: boolean;
  change(source: string): void;
  discard(): void;
  /** What was typed while the save was under way stays, as an edit of the saved file. */
  saved(book: BookView): void;
}

export function bookPath(path: string): string {
  return withQuery('books/file', { path });
}

function storedEdit(key: string): Edit | undefined {
  const [, revision, source] = readStored(key)?.match(/^(\S+)\n(.*)$/s) ?? [];
  return revision && source !== undefined ? { revision, source } : undefined;
}

/** Follows the file until something is typed. What is typed outlasts a reload. */
export function useDraft(book: BookView): Draft {
  const key = `book ${book.path}`;
  const [typed, setTyped] = useState(() => storedEdit(key));
  const edit = typed?.source === book.source ? undefined : typed;
  const { source, revision } = edit ?? book;

  useEffect(() => writeStored(key, edit && `${edit.revision}\n${edit.source}`), [key, edit]);
  if (typed && !edit) setTyped(undefined);

  return {
    source,
    revision,
    isDirty: edit !== undefined,
    change: (text) => text !== source && setTyped({ source: text, revision }),
    discard: () => setTyped(undefined),
    saved: (file) =>
      setTyped((now) =>
        now && now.source !== file.source ? { ...now, revision: file.revision } : undefined,
      ),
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
