import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../src/base/clock.ts';
import { findProgram } from '../../src/process/find-program.ts';
import { Deadlines } from '../../src/runner/deadlines.ts';
import { nudge } from '../channels/support.ts';
import type { Api } from '../support/api.ts';
import { ManualClock } from '../support/clock.ts';
import { describeOnBoth } from '../support/databases.ts';
import { callTool } from '../support/model.ts';
import { describeWith } from '../support/needs.ts';
import { bubblewrap } from '../support/sandbox.ts';
import { scratch } from '../support/scratch.ts';
import { testServer } from '../support/server.ts';

const AWAY = { status: 503, body: { error: { message: 'Down for repairs' } } };
const OVERLOADED = { status: 529, body: { error: { message: 'Overloaded' } } };

/** Lets the turn's next wait run out, and returns how many seconds that was. */
async function sitOut(api: Api, clock: ManualClock, turn: string) {
  const until = async () => Date.parse((await api.turn(turn)).waitingFor?.until ?? '');
  await expect.poll(until).toBeGreaterThan(clock.now());

  const waitMs = (await until()) - clock.now();
  clock.advance(waitMs);
  return waitMs / SECOND_MS;
}

describeOnBoth('While the model is away', (newDatabase) => {
  test.each([AWAY, OVERLOADED])(
    'with a $status, unattended work waits and spends no attempt',
    async (answer) => {
      const clock = new ManualClock();
      const server = await testServer({ database: await newDatabase(), clock, script: () => answer });
      const { api, model } = server;
      const turn = await nudge(api);

      for (const seconds of [15, 30, 60]) expect(await sitOut(api, clock, turn)).toBe(seconds);
      await model.request(3);
      await api.until(turn, {
        attempts: 0,
        waitingFor: { kind: 'back-off', message: expect.stringContaining(answer.body.error.message) },
      });

      await server.restart();
      model.script = () => 'Back.';
      expect(await sitOut(api, clock, turn)).toBe(120);
      expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 1 });
      expect(JSON.stringify(model.requests.at(-1)?.body)).not.toContain('cut off');
    },
  );
});

test('unattended work gives up on an absent model after about six hours', async () => {
  const clock = new ManualClock();
  const { api } = await testServer({ clock, maxAttempts: 1, script: () => AWAY });
  const turn = await nudge(api);

  let seconds = 0;
  for (let waits = 0; waits < 40; waits++) seconds += await sitOut(api, clock, turn);
  expect(await api.ended(turn)).toMatchObject({ state: 'failed', error: { code: 'unreachable' } });
  expect((seconds * SECOND_MS) / HOUR_MS).toBeCloseTo(6, 0);
});

test('an outage spends the attempt of a person who is waiting, and one that had begun its work', async () => {
  const { api, model } = await testServer({ maxAttempts: 1, script: () => AWAY });
  const failed = { state: 'failed', attempts: 1, error: { code: 'unreachable' } };
  expect(await api.ended(await api.send(await api.newChat(), 'Hello'))).toMatchObject(failed);

  model.script = ({ toolResults }) => (toolResults[0] ? AWAY : callTool('plan_list', {}));
  expect(await api.ended(await nudge(api))).toMatchObject(failed);
});

test('the time that the machine sleeps counts toward no deadline', () => {
  const clock = new ManualClock();
  const passed: string[] = [];
  const deadlines = new Deadlines(
    clock,
    30 * MINUTE_MS,
    () => true,
    (which) => passed.push(which),
  );

  // Ten waking minutes, as its timer counts them, with a night in between.
  clock.advance(10 * MINUTE_MS + 8 * HOUR_MS);
  clock.advance(10 * MINUTE_MS);
  expect(passed).toEqual([]);

  clock.advance(10 * MINUTE_MS);
  expect(passed).toEqual(['timeout']);
  deadlines.stop();
});

describeWith('A sandbox that failed its check', bubblewrap, () => {
  test('is checked again, and the turns that it held go on', async () => {
    const clock = new ManualClock();
    const PATH = scratch();
    const { api } = await testServer({ clock, sandbox: 'on', env: { PATH } });
    const turn = await api.send(await api.newChat(), 'Hello');
    await api.until(turn, { waitingFor: { kind: 'hold', message: expect.stringContaining('bubblewrap') } });

    symlinkSync(findProgram('bwrap', process.env) ?? '', join(PATH, 'bwrap'));
    await sitOut(api, clock, turn);
    expect(await api.ended(turn)).toMatchObject({ state: 'answered' });
  });
});
