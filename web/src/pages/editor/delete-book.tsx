import { useNavigate } from '@tanstack/react-router';
import { type ReactNode, useState } from 'react';
import type { BookView } from '../../../../src/api.ts';
import { api, withQuery } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { Button } from '../../ui/button.tsx';
import { Confirm } from '../../ui/dialog.tsx';

/** For a book that has no agent to remove. */
export function DeleteBook({ book: { path, revision } }: { book: BookView }): ReactNode {
  const navigate = useNavigate();
  const [isAsking, setAsking] = useState(false);
  const remove = useAction(() => api.delete(withQuery('books/file', { path, revision })), {
    onSuccess: () => navigate({ to: '/', replace: true }),
  });

  return (
    <>
      <Button size="sm" variant="ghost" onClick={() => setAsking(true)}>
        Delete…
      </Button>
      {isAsking && (
        <Confirm
          title={`Delete ${path}?`}
          description="It has never been free of errors, so it has no agent, chats or plans."
          verb="Delete"
          isBusy={remove.isPending}
          onConfirm={() => remove.mutate()}
          onClose={() => setAsking(false)}
        />
      )}
    </>
  );
}
