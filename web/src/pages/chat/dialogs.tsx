import { useNavigate } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { ChatView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { queryClient, useAction } from '../../api/queries.ts';
import { Confirm, Dialog } from '../../ui/dialog.tsx';
import { Field, Input } from '../../ui/field.tsx';
import { Form, type Typed } from '../../ui/form.tsx';

interface ChatDialogProps {
  chat: ChatView;
  onClose(): void;
}

export function RenameDialog({ chat, onClose }: ChatDialogProps): ReactNode {
  const rename = useAction((typed: Typed) => api.patch(`chats/${chat.id}`, { title: typed('title') }), {
    onSuccess: onClose,
    isErrorShown: true,
  });

  return (
    <Dialog title="Rename chat" onClose={onClose}>
      <Form action={rename} verb="Rename" onCancel={onClose}>
        <Field label="Title">
          <Input name="title" required maxLength={200} defaultValue={chat.title ?? ''} />
        </Field>
      </Form>
    </Dialog>
  );
}

export function DeleteDialog({ chat, slug, onClose }: ChatDialogProps & { slug: string }): ReactNode {
  const navigate = useNavigate();
  const remove = useAction(async () => {
    await api.delete(`chats/${chat.id}`);
    await navigate({ to: '/agents/$agent', params: { agent: slug }, replace: true });
    queryClient.removeQueries({ queryKey: [`chats/${chat.id}`] });
  });

  return (
    <Confirm
      title="Delete this chat?"
      description="Its messages, files and consultations go for good, and any turn under way is stopped. What the agent has put in its memory stays."
      verb="Delete"
      isBusy={remove.isPending}
      onConfirm={() => remove.mutate()}
      onClose={onClose}
    />
  );
}
