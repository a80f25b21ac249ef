import { useNavigate } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { PlanView, SlotView, TurnView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, usePages } from '../../api/queries.ts';
import { plural } from '../../ui/figures.ts';
import { More } from '../../ui/more.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Told } from '../../ui/told.tsx';
import { Outcome } from '../activity/outcome.tsx';
import { timeIn } from './times.ts';

export function Slots({ plan: { id, gate, timeZone, dueAt } }: { plan: PlanView }): ReactNode {
  const query = usePages<SlotView>(`plans/${id}/slots?limit=10`, { refreshOn: ['plans', 'turns'] });

  return (
    <div className="flex flex-col gap-2 border-t bg-sunken p-4 sm:pl-9.5">
      {dueAt && <p className="text-muted">The next slot is on {timeIn(dueAt, timeZone)}.</p>}
      {gate && (
        <p className="wrap-anywhere text-muted">
          It fires only if <code className="text-ink text-xs">{gate.join(' ')}</code> prints something.
        </p>
      )}
      <Loaded query={query}>
        {(slots) =>
          slots.length === 0 ? (
            <p className="text-muted">No slot has come yet.</p>
          ) : (
            <ol aria-label="Past slots" className="divide-y rounded-lg border bg-raised">
              {slots.map((slot, index) => (
                <Slot key={index} slot={slot} timeZone={timeZone} />
              ))}
            </ol>
          )
        }
      </Loaded>
      <More query={query} />
    </div>
  );
}

function Slot({ slot, timeZone }: { slot: SlotView; timeZone: string }): ReactNode {
  const { dueAt, outcome, reason, count, isManual, turnId, turnState } = slot;
  const navigate = useNavigate();
  const openChat = useAction(() => api.get<TurnView>(`turns/${turnId}`), {
    onSuccess: ({ replyChatId: chatId }) => void navigate({ to: '/chats/$chat', params: { chat: chatId } }),
  });

  return (
    <li className="px-3 py-2">
      <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
        <time dateTime={dueAt} className="tabular-nums">
          {timeIn(dueAt, timeZone)}
        </time>
        <Outcome state={outcome} />
        {turnState && <Outcome state={turnState} />}
        {count > 1 && <span className="text-muted">and the next {plural(count - 1, 'slot')}</span>}
        {isManual && <span className="text-muted">Run by hand</span>}
        {turnState && (
          <button type="button" className="link ml-auto" onClick={() => openChat.mutate()}>
            Open the chat
          </button>
        )}
      </div>
      {reason && (
        <p className="wrap-anywhere mt-1 whitespace-pre-line text-muted">
          <Told>{reason}</Told>
        </p>
      )}
    </li>
  );
}
