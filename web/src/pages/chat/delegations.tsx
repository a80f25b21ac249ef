import { ChevronRight, CircleStop } from 'lucide-react';
import { type ReactNode, use } from 'react';
import type { DelegationView } from '../../../../src/api.ts';
import { useAgents } from '../../api/agents.ts';
import { api } from '../../api/client.ts';
import { useDelegationsOf } from '../../api/errands.ts';
import { useAction } from '../../api/queries.ts';
import { Avatar } from '../../ui/avatar.tsx';
import { Badge, type Tone } from '../../ui/badge.tsx';
import { Button, IconButton } from '../../ui/button.tsx';
import { Card } from '../../ui/page.tsx';
import { SettingContext } from './context.ts';
import { useTranscript } from './use-transcript.ts';

const STATES: Partial<Record<string, [Tone, string]>> = {
  queued: ['neutral', 'Queued'],
  running: ['accent', 'Working'],
  waiting: ['warn', 'Waiting'],
  answered: ['good', 'Done'],
  failed: ['bad', 'Failed'],
};

/** What a turn has handed over, to whom, and how far it is. */
export function Delegations({ turnId }: { turnId: string }): ReactNode {
  const delegations = useDelegationsOf(turnId);
  const stop = useAction((id: string) => api.post(`turns/${id}/cancel`));
  const open = delegations.filter(({ endedAt }) => endedAt === null).length;
  if (delegations.length === 0) return null;

  return (
    <Card role="group" aria-label="Handed over" className="max-w-lg divide-y overflow-hidden text-sm">
      <div className="flex h-9 items-center gap-2 pr-1 pl-3 text-muted">
        <span className="mr-auto">
          Handed over{open > 0 && ` · ${open} of ${delegations.length} under way`}
        </span>
        {open > 0 && (
          <Button variant="ghost" size="sm" onClick={() => stop.mutate(turnId)}>
            Stop all
          </Button>
        )}
      </div>
      {delegations.map((delegation) => (
        <Row key={delegation.id} delegation={delegation} onStop={() => stop.mutate(delegation.turnId)} />
      ))}
    </Card>
  );
}

function Row({ delegation, onStop }: { delegation: DelegationView; onStop(): void }): ReactNode {
  const { id, teammate, message, state, waitingFor, error, endedAt } = delegation;
  const { openConsultation } = use(SettingContext);
  const agent = useAgents().data?.find((it) => it.id === teammate.id) ?? teammate;
  const [tone, label] = STATES[state === 'running' && waitingFor ? 'waiting' : state] ?? [
    'neutral',
    'Stopped',
  ];

  return (
    <div className="flex items-center pr-1 hover:bg-hover/50">
      <button
        type="button"
        className="flex min-w-0 flex-1 items-center gap-3 py-2.5 pr-2 pl-3 text-left -outline-offset-2"
        onClick={() => openConsultation(id)}
      >
        <Avatar agent={agent} />
        <span className="wrap-anywhere flex min-w-0 flex-1 flex-col text-muted">
          <span className="flex items-center gap-2 font-medium text-ink">
            {teammate.name} <Badge tone={tone}>{label}</Badge>
          </span>
          <span className="line-clamp-1">{message.trim().split('\n', 1)[0]}</span>
          <span className="line-clamp-2 text-xs">
            {waitingFor?.message ??
              (state === 'running' ? <Progress chatId={id} /> : state === 'failed' && error)}
          </span>
        </span>
        {endedAt !== null && <ChevronRight className="text-faint" />}
      </button>
      {endedAt === null && (
        <IconButton icon={CircleStop} label={`Stop ${teammate.name}`} size="sm" onClick={onStop} />
      )}
    </div>
  );
}

/** The teammate's step, or else the last line that it has written. */
function Progress({ chatId }: { chatId: string }): ReactNode {
  const exchange = useTranscript(chatId).data?.exchanges.findLast(({ turn }) => turn?.state === 'running');
  const { toolCalls = [], text = '' } = exchange ?? {};
  const call = toolCalls.at(-1);
  const line = text.trim().split('\n').at(-1);

  return call && (call.state === 'running' || !line) ? `Step ${toolCalls.length}: ${call.name}` : line;
}
