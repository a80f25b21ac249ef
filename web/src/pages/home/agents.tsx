import { Link } from '@tanstack/react-router';
import { AlarmClock, BookOpen, History } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { AgentOverview, AgentView } from '../../../../src/api.ts';
import { useAgents } from '../../api/agents.ts';
import { placeOf, stateOf, useOverview } from '../../api/overview.ts';
import { useMe } from '../../api/session.ts';
import { Avatar } from '../../ui/avatar.tsx';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Input } from '../../ui/field.tsx';
import { isMatch } from '../../ui/match.ts';
import { Card, Section } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { Told } from '../../ui/told.tsx';

const AT_ONCE = 30;
/** Their causes are in the inbox above, once for all agents. */
const SAID_BY_BADGE = ['paused', 'hold'];

export function Agents(): ReactNode {
  const { isAdmin } = useMe();
  const query = useAgents();
  const overview = useOverview();
  const [filter, setFilter] = useState('');
  const [limit, setLimit] = useState(AT_ONCE);

  const activeAt = ({ id }: AgentView): number => Date.parse(overview[id]?.lastActiveAt ?? '') || 0;
  const matching = (query.data ?? [])
    .filter(({ name }) => isMatch(name, filter))
    .sort((a, b) => activeAt(b) - activeAt(a));

  const filterBox = (query.data?.length ?? 0) > 9 && (
    <Input
      type="search"
      aria-label="Filter agents"
      placeholder="Filter"
      value={filter}
      onChange={({ target }) => setFilter(target.value)}
    />
  );

  return (
    <Section title="Agents" actions={filterBox}>
      <Loaded query={query}>
        {(agents) =>
          agents.length === 0 ? (
            <Card>
              <Empty icon={BookOpen} title="No agents yet">
                {isAdmin
                  ? 'Choose “New agent”, or save a .book file in the agents folder.'
                  : 'Ask an admin to add one.'}
              </Empty>
            </Card>
          ) : (
            <ul className="grid grid-cols-[repeat(auto-fill,minmax(17rem,1fr))] gap-3">
              {matching.slice(0, limit).map((agent) => (
                <AgentCard key={agent.id} agent={agent} overview={overview[agent.id]} />
              ))}
              {matching.length === 0 && <li className="text-muted">No agent has such a name.</li>}
            </ul>
          )
        }
      </Loaded>
      {matching.length > limit && (
        <Button className="self-center" onClick={() => setLimit(limit + AT_ONCE)}>
          Show more
        </Button>
      )}
    </Section>
  );
}

function AgentCard({
  agent,
  overview,
}: {
  agent: AgentView;
  overview: AgentOverview | undefined;
}): ReactNode {
  const { label, tone } = stateOf(overview) ?? { label: 'Idle' };
  const waitingFor = overview?.state === 'working' ? null : overview?.waitingFor;

  return (
    <li className="flex min-w-0">
      <Link
        {...placeOf(agent, overview)}
        className="flex min-w-0 flex-1 flex-col gap-2.5 rounded-xl border bg-raised p-4 shadow-card transition-colors hover:border-line-strong"
      >
        <span className="flex items-center gap-2.5">
          <Avatar agent={agent} />
          <span className="mr-auto truncate font-semibold">{agent.name}</span>
          {overview && <Badge tone={tone}>{label}</Badge>}
        </span>
        {waitingFor && !SAID_BY_BADGE.includes(waitingFor.kind) && (
          <span className="wrap-anywhere line-clamp-3 text-sm">
            <Told>{waitingFor.message}</Told>
          </span>
        )}
        {agent.profile.description && (
          <span className="wrap-anywhere line-clamp-2 text-muted text-sm">{agent.profile.description}</span>
        )}

        <span className="mt-auto flex flex-wrap gap-x-4 gap-y-1 pt-1 text-muted text-xs *:flex *:items-center *:gap-1">
          <span>
            <History className="mr-0.5 size-3.5" />
            {overview?.lastActiveAt ? (
              <>
                Active <RelativeTime time={overview.lastActiveAt} />
              </>
            ) : (
              'No chats yet'
            )}
          </span>
          {overview?.nextWakeUpAt && (
            <span>
              <AlarmClock className="mr-0.5 size-3.5" />
              Wakes <RelativeTime time={overview.nextWakeUpAt} />
            </span>
          )}
        </span>
      </Link>
    </li>
  );
}
