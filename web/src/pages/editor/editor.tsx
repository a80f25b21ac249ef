import { BookOpen, PanelRight } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import type { BookView } from '../../../../src/api.ts';
import { useAgents } from '../../api/agents.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button, IconButton } from '../../ui/button.tsx';
import { classes } from '../../ui/classes.ts';
import { Confirm } from '../../ui/dialog.tsx';
import { Notice } from '../../ui/notice.tsx';
import { toast } from '../../ui/toast.tsx';
import { CodeEditor, type EditorHandle } from './code-editor.tsx';
import { Conflict } from './conflict.tsx';
import { DeleteBook } from './delete-book.tsx';
import { useCheck, useDraft } from './draft.ts';
import { StaleMentions } from './mentions.tsx';
import { Problems } from './problems.tsx';
import { useSave } from './save.ts';
import { SidePanel } from './side-panel.tsx';

interface EditorProps {
  book: BookView;
  /** Whose page it is on. While a file moves, `book` may be nobody's for a moment. */
  agentId: string | undefined;
  /** The file was there when `book` was read, and no longer is. */
  isGone: boolean;
  onSaved(book: BookView): unknown;
}

export function Editor({ book, agentId, isGone, onSaved }: EditorProps): ReactNode {
  const { path, agent } = book;
  const draft = useDraft(book, agentId ?? agent?.id);
  const check = useCheck(path, draft.source);
  const agents = useAgents().data ?? [];
  const editor = useRef<EditorHandle>(null);
  const [isComparing, setComparing] = useState(false);
  const [isSideShown, setSideShown] = useState(false);
  /** The text that is to take the place of unsaved text, once the person agrees. */
  const [replacing, setReplacing] = useState<string>();
  const { save, isSaving } = useSave({ path, draft, isGone, onSaved, onOverlap: () => setComparing(true) });
  const isOverlapping = draft.overlaps.length > 0;

  function replace(source: string): void {
    draft.replace(source);
    setReplacing(undefined);
    setSideShown(false);
    if (source !== book.source) toast('That text is in the editor. Save to make it the running one.');
  }

  return (
    <div className="flex min-h-0 flex-1 flex-col lg:flex-row">
      <div className={classes('flex min-h-0 min-w-0 flex-col lg:flex-1', !isSideShown && 'flex-1')}>
        <div className="flex h-[41px] pointer-coarse:h-13 shrink-0 items-center gap-2 border-b pr-2 pl-4">
          <h1 className="truncate font-mono text-muted text-xs">{path}</h1>
          {draft.isDirty && <Badge tone="accent">Unsaved</Badge>}
          <div className="ml-auto flex gap-1.5">
            {!agent && !agentId && !isGone && !draft.isDirty && <DeleteBook book={book} />}
            {draft.isDirty && (
              <Button size="sm" variant="ghost" onClick={() => setReplacing(book.source)}>
                Discard
              </Button>
            )}
            <Button
              size="sm"
              variant="primary"
              aria-keyshortcuts="Control+S Meta+S"
              disabled={!draft.isDirty}
              isBusy={isSaving}
              onClick={save}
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
          {isOverlapping && !isSaving && (
            <Notice
              tone="warn"
              className="m-3 mb-0"
              actions={
                <Button size="sm" onClick={() => setComparing(true)}>
                  Resolve
                </Button>
              }
            >
              Lines that you are editing have changed on disk.
            </Notice>
          )}
          {draft.isMerged && !isSaving && (
            <Notice className="m-3 mb-0">
              The file changed on disk, and those changes are merged with yours.
            </Notice>
          )}
          {isGone && (
            <Notice tone="warn" className="m-3 mb-0">
              The file was moved or removed. Your text is kept, and saving writes it here as a new book.
            </Notice>
          )}
          {agent && <StaleMentions agent={agent} />}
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
          path={path}
          agent={agent}
          source={draft.source}
          isDirty={draft.isDirty}
          check={check}
          onRestore={draft.isDirty ? setReplacing : replace}
        />
      </div>

      {isComparing && isOverlapping && (
        <Conflict
          overlaps={draft.overlaps}
          onChoose={(choice) => {
            draft.settle(choice);
            setComparing(false);
          }}
          onClose={() => setComparing(false)}
        />
      )}
      {replacing !== undefined && (
        <Confirm
          title="Drop your unsaved changes?"
          description={`${replacing === book.source ? 'The saved text' : 'The earlier text'} takes their place in the editor.`}
          verb="Drop them"
          onConfirm={() => replace(replacing)}
          onClose={() => setReplacing(undefined)}
        />
      )}
    </div>
  );
}
