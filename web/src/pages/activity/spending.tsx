import { useQuery } from '@tanstack/react-query';
import { Wallet } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { AgentView, SpendView } from '../../../../src/api.ts';
import { useAgents } from '../../api/agents.ts';
import { withQuery } from '../../api/client.ts';
import { readAll } from '../../api/queries.ts';
import { Button } from '../../ui/button.tsx';
import { Select } from '../../ui/field.tsx';
import { compact, plural } from '../../ui/figures.ts';
import { Card, Section } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { BudgetForm } from './budget-form.tsx';
import { CostTable, CsvLink } from './cost-table.tsx';

const PERIODS = {
  day: 'Today',
  week: 'This week',
  month: 'This month',
  'last-day': 'Yesterday',
  'last-week': 'Last week',
  'last-month': 'Last month',
};

const FIGURES: Record<string, (item: SpendView) => string> = {
  Turns: ({ turns }) => compact(turns),
  'Tokens read': ({ inputTokens }) => compact(inputTokens),
  Cached: ({ cachedTokens }) => compact(cachedTokens),
  Written: ({ outputTokens }) => compact(outputTokens),
};

export function Spending({ agent }: { agent?: AgentView }): ReactNode {
  const groupings = [...(agent ? [] : ['agent']), 'plan', 'person', 'model'];
  const [by, setBy] = useState(agent ? 'plan' : 'agent');
  const [period, setPeriod] = useState('month');

  const path = withQuery('spend', { agent: agent?.id, by, period });
  const query = useQuery({
    queryKey: [path],
    queryFn: () => readAll<SpendView>(path),
    meta: { refreshOn: ['turns'] },
  });

  return (
    <Section
      title="Spent so far"
      description="Over the periods that budgets use."
      actions={
        <>
          <Select aria-label="Add up by" value={by} onChange={({ target }) => setBy(target.value)}>
            {groupings.map((grouping) => (
              <option key={grouping} value={grouping}>
                By {grouping}
              </option>
            ))}
          </Select>
          <Select
            aria-label="Calendar period"
            className="min-w-fit"
            value={period}
            onChange={({ target }) => setPeriod(target.value)}
          >
            {Object.entries(PERIODS).map(([value, name]) => (
              <option key={value} value={value}>
                {name}
              </option>
            ))}
          </Select>
          <CsvLink path={path} />
        </>
      }
    >
      <Loaded query={query}>{(items) => <Breakdown by={by} items={items} />}</Loaded>
    </Section>
  );
}

function Breakdown({ by, items }: { by: string; items: SpendView[] }): ReactNode {
  if (items.length === 0) {
    return (
      <Card>
        <Empty icon={Wallet} title="Nothing was spent in this period" />
      </Card>
    );
  }

  const unpriced = items.reduce((sum, { unpricedTurns }) => sum + unpricedTurns, 0);
  return (
    <CostTable
      subject={by}
      items={items}
      figures={FIGURES}
      action={by === 'agent' ? ({ key }) => <SetBudget key={key} agentId={key} /> : undefined}
      note={unpriced > 0 && `No cost was reported for ${plural(unpriced, 'turn')}.`}
    />
  );
}

function SetBudget({ agentId }: { agentId: string | null }): ReactNode {
  const agent = useAgents().data?.find(({ id }) => id === agentId);
  const [isOpen, setOpen] = useState(false);
  if (!agent) return null;

  return (
    <>
      <Button
        size="sm"
        variant="ghost"
        aria-label={`Set a budget for ${agent.name}`}
        onClick={() => setOpen(true)}
      >
        Budget
      </Button>
      {isOpen && <BudgetForm agent={agent} onClose={() => setOpen(false)} />}
    </>
  );
}
