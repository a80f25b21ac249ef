import { useNavigate } from '@tanstack/react-router';
import { BookOpen, ChevronRight, Ellipsis, Pause, Pencil, Play, Trash2, Zap } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { AgentView, ListedPlan, SlotView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { useMe } from '../../api/session.ts';
import { IconButton } from '../../ui/button.tsx';
import { Confirm } from '../../ui/dialog.tsx';
import { plural } from '../../ui/figures.ts';
import { Menu, MenuItem, MenuSeparator } from '../../ui/menu.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { toast } from '../../ui/toast.tsx';
import { Told } from '../../ui/told.tsx';
import { Outcome } from '../activity/outcome.tsx';
import { PlanForm } from './plan-form.tsx';
import { Slots } from './slots.tsx';

const ORIGINS: Record<string, string> = {
  book: 'From the book',
  agent: 'Set by the agent',
  person: 'Set by an admin',
};

interface PlanRowProps {
  plan: ListedPlan;
  agent: AgentView | undefined;
  isAgentShown: boolean;
}

export function PlanRow({ plan, agent, isAgentShown }: PlanRowProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { description, timeZone, message, state, nextRunAt, waitingFor, runCount, origin } = plan;
  const facts = [
    isAgentShown && agent?.name,
    plan.ownerId ? 'Asked for in a chat' : ORIGINS[origin],
    plan.model,
    !description.includes(timeZone) && timeZone,
    plural(runCount, 'run'),
  ];

  return (
    <li className="text-sm">
      <div className="flex items-start pr-2 has-[>button[data-row]:hover]:bg-hover">
        <button
          type="button"
          data-row
          aria-expanded={isOpen}
          className="group flex min-w-0 flex-1 items-start gap-2.5 p-3 text-left -outline-offset-2"
          onClick={() => setOpen(!isOpen)}
        >
          <ChevronRight className="mt-0.5 text-faint transition-transform group-aria-expanded:rotate-90" />
          <span className="flex min-w-0 flex-1 gap-x-4 gap-y-1.5 max-sm:flex-col">
            <span className="wrap-anywhere min-w-0 flex-1">
              <span className="block font-medium text-base first-letter:uppercase">{description}</span>
              <span className={isOpen ? 'block whitespace-pre-wrap' : 'line-clamp-2'}>{message}</span>
              <span className="mt-1 block text-muted text-xs">{facts.filter(Boolean).join(' · ')}</span>
              {waitingFor && (
                <span className="mt-1 block text-warn">
                  <Told>{waitingFor.message}</Told>
                </span>
              )}
            </span>
            <span className="shrink-0 text-muted">
              {nextRunAt ? (
                <>
                  Due <RelativeTime time={nextRunAt} />
                </>
              ) : (
                <Outcome state={waitingFor ? 'waiting' : state} />
              )}
            </span>
          </span>
        </button>
        {(state === 'active' || state === 'paused') && (
          <Actions plan={plan} agent={agent} onRun={() => setOpen(true)} />
        )}
      </div>
      {isOpen && <Slots plan={plan} />}
    </li>
  );
}

function Actions({
  plan,
  agent,
  onRun,
}: {
  plan: ListedPlan;
  agent: AgentView | undefined;
  onRun(): void;
}): ReactNode {
  const navigate = useNavigate();
  const { isAdmin } = useMe();
  const [asking, setAsking] = useState<'edit' | 'cancel'>();
  const close = (): void => setAsking(undefined);
  const isPaused = plan.state === 'paused';

  const toggle = useAction(() => api.post(`plans/${plan.id}/${isPaused ? 'resume' : 'pause'}`));
  const cancel = useAction(() => api.delete(`plans/${plan.id}`), { onSuccess: close });
  const run = useAction(() => api.post<SlotView>(`plans/${plan.id}/run`), {
    onSuccess({ turnId, reason }) {
      toast(turnId ? 'The wake-up is queued.' : `It did not run. ${reason}`, turnId ? 'good' : 'bad');
      onRun();
    },
  });

  return (
    <>
      <Menu trigger={<IconButton icon={Ellipsis} label="Manage this plan" className="mt-1.5" />}>
        {isAdmin && (
          <MenuItem icon={Zap} onSelect={() => run.mutate()}>
            Run now
          </MenuItem>
        )}
        <MenuItem icon={isPaused ? Play : Pause} onSelect={() => toggle.mutate()}>
          {isPaused ? 'Resume' : 'Pause'}
        </MenuItem>
        {plan.origin === 'book' ? (
          <MenuItem
            icon={BookOpen}
            onSelect={() =>
              navigate({
                to: '/agents/$agent/book',
                params: { agent: agent?.isArchived === false ? agent.slug : plan.agentId },
              })
            }
          >
            Edit in the book
          </MenuItem>
        ) : (
          <>
            {isAdmin && (
              <MenuItem icon={Pencil} onSelect={() => setAsking('edit')}>
                Edit
              </MenuItem>
            )}
            <MenuSeparator />
            <MenuItem icon={Trash2} isDanger onSelect={() => setAsking('cancel')}>
              End the plan
            </MenuItem>
          </>
        )}
      </Menu>

      {asking === 'edit' && <PlanForm plan={plan} agents={[]} onClose={close} />}
      {asking === 'cancel' && (
        <Confirm
          title="End this plan?"
          description="It will never fire again, and its past slots are kept. To stop it for a while, pause it instead."
          verb="End the plan"
          isBusy={cancel.isPending}
          onConfirm={() => cancel.mutate()}
          onClose={close}
        />
      )}
    </>
  );
}
