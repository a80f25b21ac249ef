import { useEffect, useEffectEvent } from 'react';
import type { BookView } from '../../../../src/api.ts';
import { ApiError, api } from '../../api/client.ts';
import { queryClient, useAction } from '../../api/queries.ts';
import { toast } from '../../ui/toast.tsx';
import { bookPath, type Draft } from './draft.ts';

interface Saving {
  path: string;
  draft: Draft;
  /** The person knows that there is no file, and means to write one. */
  isGone: boolean;
  onSaved(book: BookView): unknown;
  onOverlap(): void;
}

/** Saves the draft into the file as it is now, by a button or by Ctrl+S. */
export function useSave({ path, draft, isGone, onSaved, onOverlap }: Saving): {
  save(): void;
  isSaving: boolean;
} {
  const { mutate, isPending } = useAction(async () => {
    const onDisk = isGone ? undefined : await api.get<BookView>(bookPath(path));
    const source = onDisk ? draft.over(onDisk.source) : draft.source;
    if (source === undefined) {
      queryClient.setQueryData([bookPath(path)], onDisk);
      return onOverlap();
    }

    const saved = await api
      .put<BookView>('books/file', { path, source, revision: onDisk?.revision ?? null })
      .catch(explain);
    queryClient.setQueryData([bookPath(path)], saved);
    draft.saved(draft.source);
    announce(saved);
    await onSaved(saved);
  });

  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (draft.isDirty) mutate();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  }, []);

  return { save: () => mutate(), isSaving: isPending };
}

function explain(error: unknown): never {
  const isRace = error instanceof ApiError && error.code === 'book_changed';
  throw isRace ? new Error('The file changed just then, so nothing was saved. Save again.') : error;
}

function announce({ agent, diagnostics }: BookView): void {
  if (!diagnostics.some(({ severity }) => severity === 'error')) {
    toast(`Saved. Version ${agent?.version} is running.`);
  } else {
    toast(
      `Saved with errors, so ${agent ? `version ${agent.version} keeps running` : 'there is no agent yet'}.`,
      'bad',
    );
  }
}
