import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { DAY_MS, MINUTE_MS } from '../../../src/base/clock.ts';
import { spawnServer } from '../../support/cli.ts';
import { ManualClock } from '../../support/clock.ts';
import { cue, never, typed } from '../../support/cue.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { mockModel } from '../../support/model.ts';
import { scratch } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { mockServices } from '../../support/services.ts';
import { nudge, OUTAGE, usageLimit } from '../../support/unattended.ts';

describeOnBoth('With every slot taken by unattended work', (newDatabase) => {
  test('people start at once, up to their own limit, and further unattended work waits', async () => {
    const { api, model } = await testServer({ database: await newDatabase(), maxParallel: 2, script: never });
    for (const _ of [1, 2]) await api.until(await nudge(api), { state: 'running' });
    const third = await nudge(api);

    const people = [];
    for (const text of ['One', 'Two', 'Three']) people.push(await api.send(await api.newChat(), text));
    await model.request(3);

    expect(model.requests.slice(2).map(typed).sort()).toEqual(['One', 'Two']);
    for (const id of [third, people[2] ?? '']) expect((await api.turn(id)).waitingFor.kind).toBe('slot');
  });
});

describeOnBoth('When a clock that ran a day ahead is corrected', (newDatabase) => {
  test.each([
    ['back-off', OUTAGE],
    ['hold', usageLimit(3600)],
  ])('a %s that began under it ends, also across a restart', async (kind, trouble) => {
    const clock = new ManualClock();
    const server = await testServer({ database: await newDatabase(), clock, script: () => trouble });
    const { api, model } = server;
    const turn = await api.send(await api.newChat(), 'Hello');
    await api.until(turn, { waitingFor: { kind } });

    await server.stop();
    clock.shift(-DAY_MS);
    model.script = () => 'Back.';
    await server.start();
    expect(await api.ended(turn)).toMatchObject({ state: 'answered' });
  });

  test('a notification that waits is sent', async () => {
    const clock = new ManualClock();
    const services = await mockServices();
    const files = { 'agents/helper.book': 'Helper\nNOTIFY $TO\n' };
    const server = await testServer({ database: await newDatabase(), clock, files });
    await nudge(server.api);
    await expect.poll(async () => (await server.api.get('notifications/failing')).items).toHaveLength(1);

    clock.shift(-DAY_MS);
    await server.write({ '.env': `TO=${services.urlOf('webhook')}` });
    clock.advance(5 * MINUTE_MS);
    expect(await services.json(1)).toMatchObject([{ type: 'report' }]);
  });
});

test('the time that the process is suspended does not count toward TIMEOUT', async () => {
  const answer = cue();
  const model = await mockModel(() => answer.promise);
  const dir = scratch({ 'agents/helper.book': 'Helper\nHARNESS api\nMODEL mock\nTIMEOUT 4s\n' });
  const { api, child } = await spawnServer({ dir, env: model.env });
  const turn = await api.send(await api.newChat(), 'Hello');
  await model.request(0);

  // Real time must pass here: it is what is being tested.
  child.kill('SIGSTOP');
  await sleep(4500);
  child.kill('SIGCONT');
  await sleep(1000);
  answer.give('Done.');

  expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 1 });
});
