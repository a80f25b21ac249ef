import { type ReactNode, useRef, useState } from 'react';
import { Button } from './button.tsx';
import { DialogActions } from './dialog.tsx';
import { useFormDraft } from './form-draft.ts';
import { Notice } from './notice.tsx';

/** What was typed into the control of that name. */
export type Typed = (name: string) => string;

interface FormProps {
  /** From `useAction`, with `isErrorShown`. */
  action: {
    mutate(typed: Typed, then: { onSuccess(): void }): void;
    isPending: boolean;
    error: Error | null;
  };
  verb: string;
  /** What it changes, where a page has several forms with one verb, so that each gets its own draft back. */
  about?: string;
  isClearedAfter?: boolean;
  onCancel?(): void;
  children: ReactNode;
}

/**
 * Fields, the server's refusal if there is one, and the buttons. What is typed is kept until the server has it or
 * Cancel is pressed. A secret belongs in a field of the type `password`, which is never kept.
 */
export function Form({ action, verb, about = '', isClearedAfter, onCancel, children }: FormProps): ReactNode {
  const element = useRef<HTMLFormElement>(null);
  const [page] = useState(location.pathname);
  const draft = useFormDraft(element, `${page} ${verb} ${about}`);

  return (
    <form
      ref={element}
      onChange={({ target }) => draft.note(target)}
      onSubmit={(event) => {
        event.preventDefault();
        const form = event.currentTarget;
        const data = new FormData(form);
        const letGo = draft.sending();
        action.mutate((name) => String(data.get(name) ?? ''), {
          onSuccess() {
            if (!isClearedAfter) return letGo();
            draft.discard();
            form.reset();
          },
        });
      }}
    >
      <div className="flex flex-col gap-4">
        {children}
        {draft.isRestored && (
          <Notice
            actions={
              <Button size="sm" onClick={draft.discard}>
                Discard
              </Button>
            }
          >
            This is what you typed earlier. It is not saved yet.
          </Notice>
        )}
        {action.error && <Notice tone="bad">{action.error.message}</Notice>}
      </div>
      <DialogActions>
        {onCancel && (
          <Button
            onClick={() => {
              draft.discard();
              onCancel();
            }}
          >
            Cancel
          </Button>
        )}
        <Button type="submit" variant="primary" isBusy={action.isPending}>
          {verb}
        </Button>
      </DialogActions>
    </form>
  );
}
