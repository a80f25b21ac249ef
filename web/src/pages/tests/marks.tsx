import { Link } from '@tanstack/react-router';
import { FlaskConical, ThumbsDown } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { AgentView, MarkView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, usePages } from '../../api/queries.ts';
import { Button, buttonClass } from '../../ui/button.tsx';
import { Page } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { CaseDialog } from './case-dialog.tsx';
import { useMakeTest } from './make-test.ts';

export function MarksPage({ agent }: { agent: AgentView }): ReactNode {
  const query = usePages<MarkView>(`agents/${agent.id}/marks`, { refreshOn: ['marks'] });
  const [chosen, setChosen] = useState<MarkView>();
  const empty = (
    <Empty icon={ThumbsDown} title="No bad replies">
      When someone marks a reply of {agent.name} as bad, it shows up here.
    </Empty>
  );

  return (
    <Page title="Bad replies" description="Make a test of each, and then edit the book until it passes.">
      <Rows query={query} empty={empty}>
        {(mark) => <MarkRow key={mark.id} mark={mark} onEdit={() => setChosen(mark)} />}
      </Rows>
      {chosen && (
        <CaseDialog turnId={chosen.turnId} note={chosen.note} onClose={() => setChosen(undefined)} />
      )}
    </Page>
  );
}

function MarkRow({ mark, onEdit }: { mark: MarkView; onEdit(): void }): ReactNode {
  const { turnId, chatId, by, note, message, reply, createdAt } = mark;
  const dismiss = useAction(() => api.delete(`turns/${turnId}/mark?everyone=true`));
  const makeTest = useMakeTest(turnId, onEdit);

  return (
    <li className="wrap-anywhere flex flex-col gap-2 p-4 text-sm">
      <p className="whitespace-pre-line font-medium">{note || 'No note was left.'}</p>
      <dl className="grid grid-cols-[auto_1fr] gap-x-3 gap-y-1">
        <dt className="whitespace-nowrap text-muted">Message</dt>
        <dd className="line-clamp-3">{message}</dd>
        <dt className="text-muted">Reply</dt>
        <dd className="line-clamp-3">{reply}</dd>
      </dl>
      <div className="flex flex-wrap items-center justify-end gap-1.5">
        <span className="mr-auto text-muted text-xs">
          {by} · <RelativeTime time={createdAt} />
        </span>
        <Link
          to="/chats/$chat"
          params={{ chat: chatId }}
          search={{ message: turnId }}
          className={buttonClass({ variant: 'ghost', size: 'sm' })}
        >
          Open chat
        </Link>
        <Button size="sm" variant="ghost" isBusy={dismiss.isPending} onClick={() => dismiss.mutate()}>
          Dismiss
        </Button>
        <Button size="sm" variant="ghost" onClick={onEdit}>
          Edit first
        </Button>
        <Button
          size="sm"
          icon={FlaskConical}
          isBusy={makeTest.isPending}
          onClick={() => makeTest.mutate(note)}
        >
          Make a test
        </Button>
      </div>
    </li>
  );
}
