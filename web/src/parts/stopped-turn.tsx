import { Link } from '@tanstack/react-router';
import { Wallet } from 'lucide-react';
import type { ReactNode } from 'react';
import type { TurnView } from '../../../src/api.ts';
import { useAgents } from '../api/agents.ts';
import { api } from '../api/client.ts';
import { useAction } from '../api/queries.ts';
import { useMe } from '../api/session.ts';
import { Button, buttonClass } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';

/** A turn that waits at a budget or a ceiling. With `isAway` it is shown outside its chat. */
export function StoppedTurn({ turn, isAway }: { turn: TurnView; isAway?: boolean }): ReactNode {
  const { isAdmin } = useMe();
  const agent = useAgents().data?.find(({ id }) => id === turn.agentId);
  const act = useAction((verb: 'continue' | 'cancel') => api.post(`turns/${turn.id}/${verb}`));

  const actions = (
    <>
      {isAway ? (
        <Link
          to="/chats/$chat"
          params={{ chat: turn.chatId }}
          className={buttonClass({ variant: 'ghost', size: 'sm' })}
        >
          Open chat
        </Link>
      ) : (
        <Button variant="ghost" size="sm" disabled={act.isPending} onClick={() => act.mutate('cancel')}>
          Cancel
        </Button>
      )}
      {isAdmin && (
        <Button
          size="sm"
          title="It may then spend the same amount once more"
          isBusy={act.isPending}
          onClick={() => act.mutate('continue')}
        >
          Let it go on
        </Button>
      )}
    </>
  );

  return (
    <Notice
      tone="warn"
      icon={Wallet}
      title={isAway && `A turn of ${agent?.name ?? 'an archived agent'} waits for you`}
      actions={actions}
    >
      {turn.waitingFor?.message}
    </Notice>
  );
}
