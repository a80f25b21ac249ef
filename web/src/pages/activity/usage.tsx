import { keepPreviousData } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { ActivityDay, ActivityView, AgentView, BudgetView, Page } from '../../../../src/api.ts';
import { withQuery } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { Select } from '../../ui/field.tsx';
import { compact, dollars, plural } from '../../ui/figures.ts';
import { Section } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Budgets } from './budgets.tsx';
import { Chart } from './chart.tsx';

export function Usage({ agent }: { agent?: AgentView }): ReactNode {
  const [days, setDays] = useState('14');
  const activity = useApi<ActivityView>(withQuery('activity', { agent: agent?.id, days }), {
    refreshOn: ['turns'],
    placeholderData: keepPreviousData,
  });
  const budgets = useApi<Page<BudgetView>>(`agents/${agent?.id}/budgets`, {
    enabled: !!agent,
    refreshOn: ['turns', 'agents', 'server'],
  });

  return (
    <>
      <Section
        title="Usage"
        description={`By day${activity.data ? `, in ${activity.data.timeZone}` : ''}. A consultation's tokens count for the agent that asked.`}
        actions={
          <Select aria-label="Period" value={days} onChange={({ target }) => setDays(target.value)}>
            {[7, 14, 30, 90].map((length) => (
              <option key={length} value={length}>
                Last {length} days
              </option>
            ))}
          </Select>
        }
      >
        <Loaded query={activity}>
          {(found) => <Charts days={found.days} budgets={budgets.data?.items ?? []} />}
        </Loaded>
      </Section>
      {agent && (
        <Section
          title="Budgets"
          description="They limit unattended work. A person's message is always answered."
        >
          <Loaded query={budgets}>{({ items }) => <Budgets budgets={items} />}</Loaded>
        </Section>
      )}
    </>
  );
}

function Charts({ days, budgets }: { days: ActivityDay[]; budgets: BudgetView[] }): ReactNode {
  const sum = (name: Exclude<keyof ActivityDay, 'date' | 'costUsd'>): number =>
    days.reduce((total, day) => total + day[name], 0);
  const daily = (unit: string): number | undefined =>
    budgets.find((budget) => budget.unit === unit && budget.period === 'day')?.amount;
  const unpriced = sum('unpricedTurns');

  return (
    <div className="grid gap-3 lg:grid-cols-3">
      <Chart
        title="Turns"
        bars={days.map(({ date, turns, unattendedTurns }) => ({ date, value: turns, part: unattendedTurns }))}
        format={compact}
        note={`${compact(sum('unattendedTurns'))} unattended (solid), ${compact(sum('failedTurns'))} failed`}
        limit={daily('turns')}
      />
      <Chart
        title="Tokens"
        bars={days.map(({ date, inputTokens, outputTokens }) => ({
          date,
          value: inputTokens + outputTokens,
          part: outputTokens,
        }))}
        format={compact}
        note={`${compact(sum('outputTokens'))} written (solid), ${compact(sum('inputTokens'))} read`}
        limit={daily('tokens')}
      />
      <Chart
        title="Cost"
        bars={days.map(({ date, costUsd }) => ({ date, value: costUsd }))}
        format={dollars}
        note={
          unpriced > 0 ? `No cost was reported for ${plural(unpriced, 'turn')}` : 'As the harnesses report it'
        }
        limit={daily('dollars')}
      />
    </div>
  );
}
