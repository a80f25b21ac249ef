import type { ReactNode } from 'react';
import { Button } from './button.tsx';
import { DialogActions } from './dialog.tsx';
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
  isClearedAfter?: boolean;
  onCancel?(): void;
  children: ReactNode;
}

/** Fields, the server's refusal if there is one, and the buttons. */
export function Form({ action, verb, isClearedAfter, onCancel, children }: FormProps): ReactNode {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        const form = event.currentTarget;
        const data = new FormData(form);
        action.mutate((name) => String(data.get(name) ?? ''), {
          onSuccess: () => isClearedAfter && form.reset(),
        });
      }}
    >
      <div className="flex flex-col gap-4">
        {children}
        {action.error && <Notice tone="bad">{action.error.message}</Notice>}
      </div>
      <DialogActions>
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
        <Button type="submit" variant="primary" isBusy={action.isPending}>
          {verb}
        </Button>
      </DialogActions>
    </form>
  );
}
