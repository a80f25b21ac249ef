import { expect, test } from 'vitest';
import { isoTime, MINUTE_MS, SECOND_MS } from '../../../src/base/clock.ts';
import type { Api } from '../../support/api.ts';
import { ManualClock } from '../../support/clock.ts';
import { typed } from '../../support/cue.ts';
import { describeOnPostgres } from '../../support/databases.ts';
import { testServer } from '../../support/server.ts';
import { OUTAGE } from '../../support/unattended.ts';

async function scrape(api: Api) {
  const lines = (await (await api.fetch('/metrics')).text()).trimEnd().split('\n');
  const samples = lines.filter((line) => !line.startsWith('#'));
  for (const sample of samples) {
    expect(sample).toMatch(/^retinue_\w+(\{\w+="[^"]*"(,\w+="[^"]*")*\})? [\d.e-]+$/);
  }

  return Object.fromEntries(
    samples
      .map((line) => line.slice('retinue_'.length).split(' '))
      .map(([name, value]) => [name, Number(value)]),
  );
}

test('metrics tell depth, waits, outcomes, lateness and tokens', async () => {
  const clock = new ManualClock();
  const { api } = await testServer({
    clock,
    maxAttempts: 1,
    script: (request) => (typed(request) === 'Fail' ? OUTAGE : 'OK'),
  });
  const chat = await api.newChat();

  await api.post('pause');
  const turns = [await api.send(chat, 'Hello'), await api.send(chat, 'Fail')];
  clock.advance(20 * SECOND_MS);
  expect(await scrape(api)).toMatchObject({
    'open_turns{lane="person",state="queued"}': 2,
    'oldest_queued_seconds{lane="person"}': 20,
    'turns_total{lane="person",outcome="answered"}': 0,
  });

  await api.post('resume');
  for (const turn of turns) await api.ended(turn);
  await api.post('agents/helper/plans', { message: 'Wake.', startsAt: isoTime(clock.now() + MINUTE_MS) });
  clock.advance(MINUTE_MS + 7 * SECOND_MS);

  await expect
    .poll(() => scrape(api))
    .toMatchObject({
      'open_turns{lane="person",state="queued"}': 0,
      'turns_total{lane="person",outcome="answered"}': 1,
      'turns_total{lane="person",outcome="failed"}': 1,
      'turns_total{lane="unattended",outcome="answered"}': 1,
      'turn_wait_seconds_bucket{lane="person",le="15"}': 0,
      'turn_wait_seconds_bucket{lane="person",le="60"}': 2,
      'turn_wait_seconds_sum{lane="person"}': 40,
      slot_lateness_seconds_sum: 7,
      'tokens_total{direction="input"}': 20,
      'tokens_total{direction="output"}': 10,
    });
});

describeOnPostgres("A server's metrics", (postgres) => {
  test('count what a worker did', async () => {
    const database = await postgres().createDatabase();
    const { api, dir } = await testServer({ database, env: { OPENAI_BASE_URL: '', OPENAI_API_KEY: '' } });
    await testServer({ database, dir, role: 'worker' });
    await api.ask(await api.newChat(), 'Hello');

    await expect
      .poll(() => scrape(api))
      .toMatchObject({
        'turns_total{lane="person",outcome="answered"}': 1,
        'tokens_total{direction="input"}': 10,
      });
  });
});
