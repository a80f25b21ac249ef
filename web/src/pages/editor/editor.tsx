import { useMutation } from '@tanstack/react-query';
import { BookOpen, PanelRight } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import type { BookView } from '../../../../src/api.ts';
import { useAgents } from '../../api/agents.ts';
import { ApiError, api } from '../../api/client.ts';
import { queryClient } from '../../api/queries.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button, IconButton } from '../../ui/button.tsx';
import { classes } from '../../ui/classes.ts';
import { Notice } from '../../ui/notice.tsx';
import { toast } from '../../ui/toast.tsx';
import { CodeEditor, type EditorHandle } from './code-editor.tsx';
import { Conflict } from './conflict.tsx';
import { bookPath, useCheck, useDraft } from './draft.ts';
import { Problems } from './problems.tsx';
import { SidePanel } from './side-panel.tsx';

interface EditorProps {
  book: BookView;
  /** The file was there when `book` was read, and no longer is. */
  isGone: boolean;
  onSaved(book: BookView): void;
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

export function Editor({ book, isGone, onSaved }: EditorProps): ReactNode {
  const { path, agent } = book;
  const draft = useDraft(book);
  const check = useCheck(path, draft.source);
  const agents = useAgents().data ?? [];
  const editor = useRef<EditorHandle>(null);
  const [isComparing, setComparing] = useState(false);
  const [isSideShown, setSideShown] = useState(false);

  const save = useMutation({
    mutationFn: (revision: string | null) =>
      api.put<BookView>('books/file', { path, source: draft.source, revision }),
    onSuccess(saved) {
      queryClient.setQueryData([bookPath(path)], saved);
      draft.saved(saved);
      setComparing(false);
      announce(saved);
      onSaved(saved);
    },
    async onError(error) {
      if (!(error instanceof ApiError && error.code === 'book_changed')) return toast(error.message, 'bad');
      await queryClient.refetchQueries({ queryKey: [bookPath(path)] });
      setComparing(true);
    },
  });
  useSaveKey(() => draft.isDirty && !save.isPending && save.mutate(draft.revision));

  const isBehind = (isGone || draft.revision !== book.revision) && !save.isPending;

  return (
    <div className="flex min-h-0 flex-1 flex-col lg:flex-row">
      <div className={classes('flex min-h-0 min-w-0 flex-col lg:flex-1', !isSideShown && 'flex-1')}>
        <div className="flex h-[41px] shrink-0 items-center gap-2 border-b pr-2 pl-4">
          <h1 className="truncate font-mono text-muted text-xs">{path}</h1>
          {draft.isDirty && <Badge tone="accent">Unsaved</Badge>}
          <div className="ml-auto flex gap-1.5">
            {draft.isDirty && (
              <Button size="sm" variant="ghost" onClick={draft.discard}>
                Discard
              </Button>
            )}
            <Button
              size="sm"
              variant="primary"
              aria-keyshortcuts="Control+S Meta+S"
              disabled={!draft.isDirty}
              isBusy={save.isPending}
              onClick={() => save.mutate(draft.revision)}
            >
              Save
            </Button>
            <IconButton
              size="sm"
              className="lg:hidden"
              icon={isSideShown ? BookOpen : PanelRight}
              label={isSideShown ? 'Show the book' : 'Show the chat, prompt and history'}
              onClick={() => setSideShown(!isSideShown)}
            />
          </div>
        </div>

        <div className={classes('flex min-h-0 flex-1 flex-col', isSideShown && 'max-lg:hidden')}>
          {isBehind && (
            <Notice
              tone="warn"
              className="m-3 mb-0"
              actions={
                <Button size="sm" onClick={() => setComparing(true)}>
                  Resolve
                </Button>
              }
            >
              The file {isGone ? 'was moved or removed' : 'changed on disk'} while you were editing it.
            </Notice>
          )}
          <CodeEditor
            ref={editor}
            text={draft.source}
            diagnostics={check.data?.source === draft.source ? check.data.diagnostics : undefined}
            agentNames={agents.filter(({ id }) => id !== agent?.id).map(({ name }) => name)}
            onChange={draft.change}
          />
          <Problems check={check} onPick={(line) => editor.current?.goToLine(line)} />
        </div>
      </div>

      <div
        className={classes(
          'flex min-h-0 min-w-0 flex-col max-lg:flex-1 lg:w-[42%] lg:max-w-xl lg:border-l **:[[role=tablist]]:px-1.5',
          !isSideShown && 'max-lg:hidden',
        )}
      >
        <SidePanel
          agent={agent}
          source={draft.source}
          isDirty={draft.isDirty}
          check={check}
          onRestore={(source) => {
            draft.change(source);
            setSideShown(false);
            toast('That version is in the editor. Save to make it the running one.');
          }}
        />
      </div>

      {isComparing && (
        <Conflict
          onDisk={isGone ? null : book.source}
          mine={draft.source}
          isBusy={save.isPending}
          onOverwrite={() => save.mutate(isGone ? null : book.revision)}
          onDiscard={() => {
            draft.discard();
            setComparing(false);
          }}
          onClose={() => setComparing(false)}
        />
      )}
    </div>
  );
}

function useSaveKey(save: () => void): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    save();
  });

  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  }, []);
}
