import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { AgentView, ListedPlan } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { Avatar } from '../../ui/avatar.tsx';
import { plural } from '../../ui/figures.ts';
import { Card, Section } from '../../ui/page.tsx';
import { fullTime } from '../../ui/time.tsx';
import type { Preview } from './times.ts';

const DAYS = 7;
const MOST_PLANS = 12;
/** More than a week of a slot every half-hour. Beyond them, the rest of the week is a dashed line. */
const MOST_SLOTS = 350;
const COLUMNS = 'grid items-center gap-x-4 md:grid-cols-[13rem_1fr]';

/** In the browser's zone. */
function midnight(daysAhead: number): Date {
  const now = new Date();
  return new Date(now.getFullYear(), now.getMonth(), now.getDate() + daysAhead);
}

/** Every day has the same width, even one on which the clocks change. */
function across(time: string | number): string {
  const date = new Date(time);
  const days = Math.round((new Date(time).setHours(0, 0, 0, 0) - midnight(0).getTime()) / 86_400_000);
  const share = (days + (date.getHours() * 60 + date.getMinutes()) / 1440) / DAYS;
  return `${Math.max(share, 0) * 100}%`;
}

function isThisWeek(time: string | null): time is string {
  return time !== null && new Date(time) < midnight(DAYS);
}

interface TimelineProps {
  plans: ListedPlan[];
  agentOf(plan: ListedPlan): AgentView | undefined;
}

export function Timeline({ plans, agentOf }: TimelineProps): ReactNode {
  const coming = plans
    .filter(({ nextRunAt }) => isThisWeek(nextRunAt))
    .sort((a, b) => String(a.nextRunAt).localeCompare(String(b.nextRunAt)));
  if (coming.length === 0) return null;

  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const rest = coming.length > MOST_PLANS ? ` The ${MOST_PLANS} plans that are due first.` : '';

  return (
    <Section title="The coming days" description={`In ${zone}.${rest}`}>
      <Card className="px-4 py-3">
        <div aria-hidden className={COLUMNS}>
          <div className="grid grid-cols-7 pb-2 text-center text-muted text-xs md:col-start-2">
            {Array.from({ length: DAYS }, (_, day) => (
              <span key={day} className="first:font-medium first:text-ink">
                {day === 0 ? 'Today' : midnight(day).toLocaleDateString(undefined, { weekday: 'short' })}
                {day > 0 && <span className="max-sm:hidden"> {midnight(day).getDate()}</span>}
              </span>
            ))}
          </div>
        </div>
        {coming.slice(0, MOST_PLANS).map((plan) => {
          const agent = agentOf(plan);
          return (
            <div key={plan.id} className={COLUMNS}>
              <p title={plan.message} className="flex min-w-0 items-center gap-2 text-sm max-md:py-1.5">
                {agent && <Avatar agent={agent} size="sm" />}
                <span className="truncate">{plan.message}</span>
              </p>
              <Track plan={plan} />
            </div>
          );
        })}
      </Card>
    </Section>
  );
}

function Track({ plan }: { plan: ListedPlan }): ReactNode {
  const { intervalMs, cronExpression, timeZone, nextRunAt, endsAt, maxRunCount, runCount } = plan;
  const schedule = {
    intervalMs,
    cronExpression,
    timeZone,
    endsAt,
    startsAt: plan.waitingFor?.kind === 'budget' ? nextRunAt : plan.dueAt,
    maxRunCount: maxRunCount && maxRunCount - runCount,
  };
  const { data } = useQuery({
    queryKey: ['slots of', schedule],
    queryFn: () => api.post<Preview>('plans/preview', { ...schedule, count: MOST_SLOTS }),
    enabled: !!(intervalMs || cronExpression),
    staleTime: Number.POSITIVE_INFINITY,
  });

  const times = (data?.times ?? [nextRunAt]).filter(isThisWeek);
  const cutAt = times.length === MOST_SLOTS && schedule.maxRunCount !== MOST_SLOTS ? times.at(-1) : undefined;
  const label = `${cutAt ? 'More than ' : ''}${plural(times.length, 'slot')} in these ${DAYS} days`;

  return (
    <svg role="img" aria-label={label} className="h-8 w-full overflow-visible">
      <rect width={across(Date.now())} height="100%" className="fill-hover" />
      {Array.from({ length: DAYS + 1 }, (_, day) => (
        <line
          key={day}
          x1={`${(day / DAYS) * 100}%`}
          x2={`${(day / DAYS) * 100}%`}
          y2="100%"
          className="stroke-line"
        />
      ))}
      {cutAt && (
        <line
          x1={across(cutAt)}
          x2={isThisWeek(endsAt) ? across(endsAt) : '100%'}
          y1="50%"
          y2="50%"
          strokeWidth={2}
          strokeDasharray="2 3"
          className="stroke-accent"
        />
      )}
      {times.map((time) => (
        <circle key={time} cx={across(time)} cy="50%" r={times.length > 40 ? 1.5 : 4} className="fill-accent">
          <title>{fullTime(time)}</title>
        </circle>
      ))}
    </svg>
  );
}
