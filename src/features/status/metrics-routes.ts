import { SECOND_MS } from '../../base/clock.ts';
import type { Core } from '../../core/core.ts';
import { countFailing } from '../../core/outbox/outbox.ts';
import type { OpenTurns } from '../../core/turns/counts.ts';
import { countOpenTurns } from '../../core/turns/counts.ts';
import { type Route, route } from '../../http/route.ts';
import { nextCheckAt } from '../plans/index.ts';
import type { Sample } from './histogram.ts';
import type { Tally } from './tally.ts';

const OPEN_STATES = ['queued', 'running', 'waiting'];

export function metricsRoutes(deps: Core, tally: Tally): Route[] {
  return [
    route({
      method: 'GET',
      path: '/metrics',
      summary: "Totals in Prometheus's text format",
      // They name no agent and no person, so a scraper need not hold a key that can run code.
      access: 'member',
      async handle({ c }) {
        const text = [...(await gauges(deps, Object.keys(tally.lanes))), ...counters(tally)].join('');
        return c.body(text, 200, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' });
      },
    }),
  ];
}

/** Each is read from rows that are few: open turns, the next slot and the outbox. */
async function gauges({ db, holds }: Core, lanes: string[]): Promise<string[]> {
  const open = await countOpenTurns(db);
  const [checkAt, failing] = [await nextCheckAt(db), await countFailing(db)];

  const among = (lane: string, state: string): OpenTurns[] =>
    open.filter((row) => row.lane === lane && row.state === state);
  const age = (since?: number | null): number => Math.max(db.now() - (since ?? db.now()), 0) / SECOND_MS;

  const depths = lanes.flatMap((lane) =>
    OPEN_STATES.map(
      (state): Sample => [{ lane, state }, among(lane, state).reduce((sum, { count }) => sum + count, 0)],
    ),
  );
  const ages = lanes.map(
    (lane): Sample => [{ lane }, Math.max(0, ...among(lane, 'queued').map(({ since }) => age(since)))],
  );
  return [
    family('open_turns', 'gauge', 'Turns that have not ended.', depths),
    family('oldest_queued_seconds', 'gauge', 'Age of the oldest queued turn.', ages),
    family('slot_overdue_seconds', 'gauge', 'How far the scheduler is behind.', [[{}, age(checkAt)]]),
    family('holds', 'gauge', 'Holds in force on this node.', [[{}, holds.active().length]]),
    family('failing_notifications', 'gauge', 'Notifications whose last try failed.', [[{}, failing]]),
  ];
}

function counters({ lanes, lateness, usage }: Tally): string[] {
  const byLane = Object.entries(lanes);
  const ended = byLane.flatMap(([lane, { outcomes }]) =>
    [...outcomes].map(([outcome, count]): Sample => [{ lane, outcome }, count]),
  );
  const waited = byLane.flatMap(([lane, { waits }]) => waits.samples({ lane }));
  const tokens: Sample[] = [
    [{ direction: 'input' }, usage.inputTokens],
    [{ direction: 'output' }, usage.outputTokens],
  ];

  return [
    family('turns_total', 'counter', 'Turns that have ended.', ended),
    family('turn_wait_seconds', 'histogram', 'From a message to its first attempt.', waited),
    family(
      'slot_lateness_seconds',
      'histogram',
      "From a slot to its wake-up's first attempt.",
      lateness.samples(),
    ),
    family('tokens_total', 'counter', 'Tokens that harnesses reported.', tokens),
    family('cost_usd_total', 'counter', 'Cost that harnesses reported.', [[{}, usage.costUsd]]),
  ];
}

/** Every label is a word of our own, so none needs escaping. */
function family(name: string, type: string, help: string, samples: Sample[]): string {
  const lines = samples.map(([labels, value, suffix = '']) => {
    const pairs = Object.entries(labels).map(([key, text]) => `${key}="${text}"`);
    return `retinue_${name}${suffix}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''} ${value}\n`;
  });
  return `# HELP retinue_${name} ${help}\n# TYPE retinue_${name} ${type}\n${lines.join('')}`;
}
