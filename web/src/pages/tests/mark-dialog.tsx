import type { ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { Field, Textarea } from '../../ui/field.tsx';
import { Form, type Typed } from '../../ui/form.tsx';

export function MarkDialog({ turnId, onClose }: { turnId: string; onClose(): void }): ReactNode {
  const mark = useAction((typed: Typed) => api.put(`turns/${turnId}/mark`, { note: typed('note') }), {
    onSuccess: onClose,
    isErrorShown: true,
  });

  return (
    <Dialog
      title="Mark this reply as bad"
      description="The admins are shown this exchange and your note, and may make a test of them. The agent is not told."
      onClose={onClose}
    >
      <Form action={mark} verb="Mark as bad" about={turnId} onCancel={onClose}>
        <Field label="What was wrong?" hint="You may leave this empty.">
          <Textarea name="note" rows={3} maxLength={2000} />
        </Field>
      </Form>
    </Dialog>
  );
}
