import { useNavigate } from '@tanstack/react-router';
import { type ReactNode, useState } from 'react';
import type { ChatView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { queryClient, useAction } from '../../api/queries.ts';
import { Button } from '../../ui/button.tsx';
import { Confirm, Dialog, DialogActions } from '../../ui/dialog.tsx';
import { Field, Input } from '../../ui/field.tsx';

interface ChatDialogProps {
  chat: ChatView;
  onClose(): void;
}

export function RenameDialog({ chat, onClose }: ChatDialogProps): ReactNode {
  const [title, setTitle] = useState(chat.title ?? '');
  const rename = useAction(() => api.patch(`chats/${chat.id}`, { title }), {
    onSuccess: onClose,
    isErrorShown: true,
  });

  return (
    <Dialog title="Rename chat" onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          rename.mutate();
        }}
      >
        <Field label="Title" error={rename.error?.message}>
          <Input value={title} maxLength={200} onChange={({ target }) => setTitle(target.value)} />
        </Field>
        <DialogActions>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={title.trim() === ''} isBusy={rename.isPending}>
            Rename
          </Button>
        </DialogActions>
      </form>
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
