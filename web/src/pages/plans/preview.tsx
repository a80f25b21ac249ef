import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { type DraftForecast, notesOnCost } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { dollars, plural } from '../../ui/figures.ts';
import { useSettled } from '../../ui/settled.ts';
import { type Preview, timeIn } from './times.ts';
import { fieldsOf, type Timing } from './timing.ts';

interface PreviewProps {
  timing: Timing;
  /** It is asked just what a save would send, so the two always agree. */
  before: Timing;
  agentId?: string;
  planId?: string;
}

/** The server's own reading of what is being typed. */
export function LivePreview({ timing, before, agentId, planId }: PreviewProps): ReactNode {
  const settled = useSettled(timing);
  const isBegun = !!(settled.schedule.trim() || settled.startsAt);

  const { data, error } = useQuery({
    queryKey: ['preview', settled, agentId, planId],
    queryFn: () =>
      api.post<Preview & { forecast: DraftForecast | null }>('plans/preview', {
        ...fieldsOf(settled, before),
        agent: agentId,
        planId,
      }),
    enabled: isBegun,
    placeholderData: keepPreviousData,
  });

  return (
    <section
      aria-label="Preview"
      aria-live="polite"
      className="wrap-anywhere rounded-xl border bg-sunken p-4 text-sm"
    >
      {!isBegun || !(data || error) ? (
        <p className="text-muted">Say when, and the first wake-ups show here.</p>
      ) : error ? (
        <p className="text-bad">{error.message}</p>
      ) : (
        <>
          <p className="font-medium first-letter:uppercase">{data?.description}</p>
          {data?.times.length === 0 && <p className="mt-2 text-warn">None of its times is still to come.</p>}
          <ol className="mt-2 flex flex-col gap-1 text-muted tabular-nums">
            {data?.times.map((time) => (
              <li key={time}>{timeIn(time, data.timeZone)}</li>
            ))}
          </ol>
          {data?.forecast && <Forecast {...data.forecast} />}
        </>
      )}
    </section>
  );
}

function Forecast({ runs, costUsd, isBorrowed, ...parts }: DraftForecast): ReactNode {
  const source = isBorrowed ? "the agent's other plans" : 'its recent wake-ups';
  const cost =
    costUsd === null
      ? 'The cost is unknown until a wake-up has reported one.'
      : [`About ${dollars(costUsd)}, going by ${source}.`, ...notesOnCost([parts])].join(' ');

  return (
    <div className="mt-3 border-t pt-3">
      <p className="font-medium">{plural(runs, 'run')} in the next 30 days</p>
      {runs > 0 && <p className="text-muted">{cost}</p>}
    </div>
  );
}
