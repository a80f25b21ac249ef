import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { AgentView, ForecastView } from '../../../../src/api.ts';
import { withQuery } from '../../api/client.ts';
import { readAll } from '../../api/queries.ts';
import { plural } from '../../ui/figures.ts';
import { Section } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { CostTable, CsvLink } from './cost-table.tsx';

/** Shown only where there is an active plan. */
export function Forecast({ agent }: { agent?: AgentView }): ReactNode {
  const path = withQuery('forecast', { agent: agent?.id });
  const query = useQuery({
    queryKey: [path],
    queryFn: () => readAll<ForecastView>(path),
    meta: { refreshOn: ['plans'] },
  });
  if (!query.error && !query.data?.length) return null;

  const unknown = query.data?.filter(({ costUsd }) => costUsd === null).length ?? 0;
  return (
    <Section
      title="Forecast"
      description="The plans' next 30 days, at what their wake-ups have lately cost. A budget may skip some of the runs."
      actions={<CsvLink path={path} />}
    >
      <Loaded query={query}>
        {(items) => (
          <CostTable
            subject="plan"
            items={items}
            figures={{ Runs: ({ runs }) => runs.toLocaleString('en') }}
            note={
              unknown > 0 &&
              `The cost of ${plural(unknown, 'plan')} is unknown until a wake-up has reported one.`
            }
          />
        )}
      </Loaded>
    </Section>
  );
}
