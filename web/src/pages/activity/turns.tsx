import { Activity, ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { AgentView, ListedTurn } from '../../../../src/api.ts';
import { useAgents } from '../../api/agents.ts';
import { withQuery } from '../../api/client.ts';
import { usePages } from '../../api/queries.ts';
import { Avatar } from '../../ui/avatar.tsx';
import { Select } from '../../ui/field.tsx';
import { compact, plural, timeBetween } from '../../ui/figures.ts';
import { Section } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { Told } from '../../ui/told.tsx';
import { Outcome } from './outcome.tsx';
import { TurnDetails } from './turn-details.tsx';

const STATES = {
  '': 'All turns',
  open: 'Under way',
  answered: 'Answered',
  failed: 'Failed',
  cancelled: 'Cancelled',
};

const SOURCES: Record<string, string> = {
  person: 'Message',
  'wake-up': 'Wake-up',
  review: 'Review of plans',
  webhook: 'Webhook',
  file: 'Dropped file',
  teammate: 'Consultation',
  delegation: 'Work handed over',
  result: "Teammate's result",
  answer: 'Answer to a question',
};

export function Turns({ agent }: { agent?: AgentView }): ReactNode {
  const [state, setState] = useState('');
  const query = usePages<ListedTurn>(withQuery('turns', { agent: agent?.id, state, limit: 30 }), {
    refreshOn: ['turns', 'server'],
  });
  const agents = new Map(useAgents().data?.map((other) => [other.id, other]));

  return (
    <Section
      title="Turns"
      actions={
        <Select aria-label="State" value={state} onChange={({ target }) => setState(target.value)}>
          {Object.entries(STATES).map(([value, name]) => (
            <option key={value} value={value}>
              {name}
            </option>
          ))}
        </Select>
      }
    >
      <Rows
        query={query}
        empty={
          <Empty icon={Activity} title={state ? 'No such turns' : 'No turns yet'}>
            Every message and wake-up shows here, with its attempts and timings.
          </Empty>
        }
      >
        {(turn) => (
          <TurnRow
            key={turn.id}
            turn={turn}
            agent={agent ? undefined : (agents.get(turn.agentId) ?? { name: turn.agentName })}
          />
        )}
      </Rows>
    </Section>
  );
}

function TurnRow({ turn, agent }: { turn: ListedTurn; agent?: { name: string } }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { state, source, attempts, usage, startedAt, endedAt } = turn;
  const why = turn.error?.message ?? turn.waitingFor?.message;
  const kind = [
    `${SOURCES[source] ?? source}${turn.person ? ` ${source === 'person' ? 'from' : 'for'} ${turn.person}` : ''}`,
    turn.isQuiet && 'nothing to report',
    attempts > 1 && plural(attempts, 'attempt'),
  ];

  return (
    <li className="text-sm">
      <button
        type="button"
        aria-expanded={isOpen}
        className="group flex min-h-12 w-full items-center gap-2.5 py-2 pr-4 pl-3 text-left -outline-offset-2 hover:bg-hover"
        onClick={() => setOpen(!isOpen)}
      >
        <ChevronRight className="text-faint transition-transform group-aria-expanded:rotate-90" />
        {agent && <Avatar agent={agent} size="sm" />}
        <span className="min-w-0 flex-1">
          <span className="flex flex-wrap gap-x-2">
            {agent && <span className="truncate font-medium">{agent.name}</span>}
            <span className={agent ? 'text-muted' : 'font-medium'}>{kind.filter(Boolean).join(' · ')}</span>
          </span>
          {why && !isOpen && (
            <span className="block truncate text-muted text-xs">
              <Told>{why}</Told>
            </span>
          )}
        </span>
        <span className="w-24 text-right text-muted tabular-nums max-lg:hidden">
          {usage && `${compact(usage.inputTokens + usage.outputTokens)} tokens`}
        </span>
        <span className="w-20 text-right text-muted tabular-nums max-lg:hidden">
          {startedAt && endedAt && timeBetween(startedAt, endedAt)}
        </span>
        <span className="flex shrink-0 items-end gap-x-2.5 gap-y-0.5 max-sm:flex-col sm:items-center">
          <span className="flex justify-end sm:w-22">
            <Outcome state={state === 'running' && turn.waitingFor ? 'waiting' : state} />
          </span>
          <RelativeTime time={turn.createdAt} className="text-right text-muted max-sm:text-xs sm:w-22" />
        </span>
      </button>
      {isOpen && <TurnDetails turn={turn} />}
    </li>
  );
}
