import { setTimeout as delay } from 'node:timers/promises';
import { isoTime, SECOND_MS } from '../src/base/clock.ts';
import type { TurnView } from '../src/core/turns/turn.ts';
import type { Page } from '../src/db/paging.ts';
import type { PlanView, SlotView } from '../src/features/plans/view.ts';
import type { Bench } from './support/bench.ts';
import { type Client, readEvents } from './support/client.ts';
import { elapsedMs, idleCpu, median, percentile, repeat } from './support/measure.ts';

const PLANS_PER_AGENT = 10;

export default async function (bench: Bench): Promise<void> {
  const slugs = Array.from({ length: bench.isQuick ? 50 : 1000 }, (_, index) => `agent-${index}`);
  const books = slugs.map((slug) => [`agents/${slug}.book`, `${slug}\n\nBUDGET 100000 turns per day\n`]);
  const { client, child } = await bench.retinue(bench.folder(Object.fromEntries(books)), await bench.model());

  // Twelve hours away, so that none falls due during the run.
  const hour = (new Date().getUTCHours() + 12) % 24;
  const settingMs = await elapsedMs(() =>
    repeat(PLANS_PER_AGENT, (minute) =>
      setForAll(client, slugs, { cronExpression: `${minute} ${hour} * * *`, timeZone: 'UTC' }),
    ),
  );
  const active = `${(slugs.length * PLANS_PER_AGENT).toLocaleString('en-US')} active plans`;

  // V8 collects the garbage of setting them about a minute later.
  await delay((bench.isQuick ? 1 : 90) * SECOND_MS);
  bench.report(`Idle CPU with ${active}`, await idleCpu(child.pid, bench.isQuick ? 2 : 60), '%', {
    atMost: 0.2,
  });

  const lateness = await measureLateness(client, 'agent-0', bench.isQuick ? 10 : 300);
  bench.report('From a due slot to its event at a client, median', median(lateness), 'ms');
  bench.report('From a due slot to its event at a client, p99', percentile(lateness, 99), 'ms', {
    atMost: 50,
  });

  const { queuedMs, answersMs } = await measureBurst(
    client,
    slugs,
    (3 * settingMs) / PLANS_PER_AGENT + SECOND_MS,
  );
  const burst = `${slugs.length.toLocaleString('en-US')} slots due at once`;
  bench.report(`${burst}: until the last is queued`, queuedMs, 'ms', { atMost: 2000 });
  bench.report(`${burst}: an API request meanwhile, median`, median(answersMs), 'ms');
  bench.report(`${burst}: an API request meanwhile, slowest`, Math.max(...answersMs), 'ms');
}

function setPlan(client: Client, slug: string, schedule: object): Promise<PlanView> {
  return client.call('POST', `/api/v1/agents/${slug}/plans`, { message: 'Look around.', ...schedule });
}

async function setForAll(client: Client, slugs: string[], schedule: object): Promise<PlanView[]> {
  const plans: PlanView[] = [];
  for (let from = 0; from < slugs.length; from += 50) {
    plans.push(
      ...(await Promise.all(slugs.slice(from, from + 50).map((slug) => setPlan(client, slug, schedule)))),
    );
  }
  return plans;
}

/** The event is sent after the commit, so this includes the write to disk. */
async function measureLateness(client: Client, slug: string, samples: number): Promise<number[]> {
  const chats = await client.call<Page<{ id: string }>>('GET', `/api/v1/agents/${slug}/chats?kind=goal`);
  let onWakeUp = (_: number): void => {};
  void readEvents(
    await client.open('GET', `/api/v1/chats/${chats.items[0]?.id}/events`),
    ({ event, data }) => {
      if (event === 'message' && data.includes('"role":"user"')) onWakeUp(Date.now());
    },
  );

  return repeat(samples, async () => {
    const dueAt = Date.now() + 250;
    const heard = new Promise<number>((resolve) => {
      onWakeUp = resolve;
    });
    await setPlan(client, slug, { startsAt: isoTime(dueAt) });
    return (await heard) - dueAt;
  });
}

/** The wake-ups are answered meanwhile, as they would be. */
async function measureBurst(
  client: Client,
  slugs: string[],
  leadMs: number,
): Promise<{ queuedMs: number; answersMs: number[] }> {
  const dueAt = Math.round(Date.now() + leadMs);
  const plans = await setForAll(client, slugs, { startsAt: isoTime(dueAt) });
  await delay(dueAt - Date.now());

  const answersMs: number[] = [];
  while (Date.now() < dueAt + 2 * SECOND_MS) {
    answersMs.push(await elapsedMs(() => client.call('GET', `/api/v1/plans/${plans[0]?.id}`)));
    await delay(20);
  }

  let lastQueuedAt = dueAt;
  for (const { id } of plans) {
    let slot: SlotView | undefined;
    while (!slot) [slot] = (await client.call<Page<SlotView>>('GET', `/api/v1/plans/${id}/slots`)).items;
    const turn = await client.call<TurnView>('GET', `/api/v1/turns/${slot.turnId}`);
    lastQueuedAt = Math.max(lastQueuedAt, Date.parse(turn.createdAt));
  }
  return { queuedMs: lastQueuedAt - dueAt, answersMs };
}
