import { CalendarClock, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { AgentView, ListedPlan } from '../../../../src/api.ts';
import { useAgents, useRemovedAgents } from '../../api/agents.ts';
import { withQuery } from '../../api/client.ts';
import { usePages } from '../../api/queries.ts';
import { useMe } from '../../api/session.ts';
import { Button } from '../../ui/button.tsx';
import { Select } from '../../ui/field.tsx';
import { Page, Section } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty } from '../../ui/states.tsx';
import { PlanForm } from './plan-form.tsx';
import { PlanRow } from './plan-row.tsx';
import { Timeline } from './timeline.tsx';

export function PlansPage({ agent }: { agent?: AgentView }): ReactNode {
  const { isAdmin } = useMe();
  const [all, setAll] = useState('');
  const [isAdding, setAdding] = useState(false);
  const query = usePages<ListedPlan>(withQuery(agent ? `agents/${agent.id}/plans` : 'plans', { all }), {
    refreshOn: ['plans', 'agents', 'server', 'turns'],
  });

  const agents = useAgents().data ?? [];
  const known = new Map([...agents, ...useRemovedAgents()].map((other) => [other.id, other]));
  const agentOf = ({ agentId }: ListedPlan): AgentView | undefined => agent ?? known.get(agentId);

  return (
    <Page
      title="Plans"
      description={
        isAdmin
          ? `When ${agent ? `${agent.name} wakes up by itself` : 'your agents wake up by themselves'}, and what came of it.`
          : 'The reminders and other work that you have asked for.'
      }
      actions={
        isAdmin && (
          <Button
            variant="primary"
            icon={Plus}
            disabled={agent ? agent.isArchived : agents.length === 0}
            onClick={() => setAdding(true)}
          >
            New plan
          </Button>
        )
      }
    >
      {query.data && <Timeline plans={query.data} agentOf={agentOf} />}

      <Section
        title="Schedules"
        actions={
          <Select aria-label="Which plans" value={all} onChange={({ target }) => setAll(target.value)}>
            <option value="">Current</option>
            <option value="true">With ended ones</option>
          </Select>
        }
      >
        <Rows
          query={query}
          empty={
            <Empty icon={CalendarClock} title="No plans">
              {isAdmin ? 'Add one here, write SCHEDULE in a book, or say' : 'Say'} “remind me on Friday at
              nine” in a chat.
            </Empty>
          }
        >
          {(plan) => <PlanRow key={plan.id} plan={plan} agent={agentOf(plan)} isAgentShown={!agent} />}
        </Rows>
      </Section>

      {isAdding && <PlanForm agents={agent ? [agent] : agents} onClose={() => setAdding(false)} />}
    </Page>
  );
}
