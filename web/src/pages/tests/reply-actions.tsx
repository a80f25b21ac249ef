import { FlaskConical, ThumbsDown } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import type { Page } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { useMe } from '../../api/session.ts';
import { IconButton } from '../../ui/button.tsx';
import { useMakeTest } from './make-test.ts';

const CaseDialog = lazy(async () => ({ default: (await import('./case-dialog.tsx')).CaseDialog }));
const MarkDialog = lazy(async () => ({ default: (await import('./mark-dialog.tsx')).MarkDialog }));

/** Under a reply: marking it as bad and, for an admin, saving the exchange as a test, at once if it is marked. */
export function ReplyActions({ turnId, chatId }: { turnId: string; chatId: string }): ReactNode {
  const { isAdmin } = useMe();
  const [dialog, setDialog] = useState<'mark' | 'case'>();
  const close = (): void => setDialog(undefined);

  // All the replies of a chat share one request.
  const marks = useApi<Page<{ turnId: string; note: string }>>(`chats/${chatId}/marks?limit=1000`, {
    refreshOn: ['marks'],
    staleTime: Number.POSITIVE_INFINITY,
  });
  const mark = marks.data?.items.find((it) => it.turnId === turnId);
  const takeBack = useAction(() => api.delete(`turns/${turnId}/mark`));
  const makeTest = useMakeTest(turnId, () => setDialog('case'));

  return (
    <>
      <IconButton
        size="sm"
        icon={ThumbsDown}
        label={mark ? 'Take back the mark' : 'Mark as bad'}
        className={mark && 'text-bad! *:fill-bad-soft'}
        onClick={() => (mark ? takeBack.mutate() : setDialog('mark'))}
      />
      {isAdmin && (
        <IconButton
          size="sm"
          icon={FlaskConical}
          label="Save as a test"
          onClick={() => (mark ? makeTest.mutate(mark.note) : setDialog('case'))}
        />
      )}
      <Suspense>
        {dialog === 'mark' && <MarkDialog turnId={turnId} onClose={close} />}
        {dialog === 'case' && <CaseDialog turnId={turnId} note={mark?.note} onClose={close} />}
      </Suspense>
    </>
  );
}
