import { keepPreviousData } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { ActivityDay, ActivityView, AgentView, BudgetView } from '../../../../src/api.ts';
import { withQuery } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { Select } from '../../ui/field.tsx';
import { compact, dollars, plural } from '../../ui/figures.ts';
import { Section } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { useBudgets } from './budget-form.tsx';
import { Chart } from './chart.tsx';

export function Usage({ agent }: { agent?: AgentView }): ReactNode {
  const [days, setDays] = useState('14');
  const activity = useApi<ActivityView>(withQuery('activity', { agent: agent?.id, days }), {
    refreshOn: ['turns'],
    placeholderData: keepPreviousData,
  });
  const budgets = useBudgets(agent);

  return (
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
  );
}

function Charts({ days, budgets }: { days: ActivityDay[]; budgets: BudgetView[] }): ReactNode {
  const sum = (name: Exclude<keyof ActivityDay, 'date' | 'costUsd'>): number =>
    days.reduce((total, day) => total + day[name], 0);
  const daily = (unit: string): number | undefined =>
    budgets.find((budget) => budget.unit === unit && budget.period === 'day')?.amount;
  const costNotes = [
    sum('estimatedUsd') > 0 && `${dollars(sum('estimatedUsd'))} estimated on a subscription (pale)`,
    sum('guessedUsd') > 0 && `${dollars(sum('guessedUsd'))} at an unknown price (pale)`,
    sum('unpricedTurns') > 0 && `${plural(sum('unpricedTurns'), 'turn')} with no cost reported`,
  ];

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
        bars={days.map(({ date, costUsd, estimatedUsd, guessedUsd }) => ({
          date,
          value: costUsd,
          part: (costUsd ?? 0) - estimatedUsd - guessedUsd,
        }))}
        format={dollars}
        note={costNotes.filter(Boolean).join(', ') || 'For the calls of models'}
        limit={daily('dollars')}
      />
    </div>
  );
}
