import { expect, test } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../../src/base/clock.ts';
import { runCli } from '../../support/cli.ts';
import { ManualClock } from '../../support/clock.ts';
import { describeOnBoth } from '../../support/databases.ts';
import type { Script } from '../../support/model.ts';
import { testServer } from '../../support/server.ts';
import { mockServices } from '../../support/services.ts';
import { sitOut } from '../../support/sit-out.ts';
import { nudge } from '../../support/unattended.ts';

const AWAY = { status: 503, body: { error: { message: 'Service unavailable' } } };
const OVERLOADED = { status: 529, body: { error: { type: 'overloaded_error', message: 'Overloaded' } } };

const googleQuota = (limit: number) => ({
  status: 429,
  body: [
    {
      error: {
        code: 429,
        status: 'RESOURCE_EXHAUSTED',
        message: `You exceeded your current quota, please check your plan and billing details.\n* Quota exceeded for metric: generativelanguage.googleapis.com/generate_content_free_tier_requests, limit: ${limit}, model: big\nPlease retry in 1017.3s.`,
      },
    },
  ],
});

const WITH_FALLBACK = 'HARNESS api\nMODEL big\nHARNESS api model=small\n';
const bigAnswers =
  (answer: ReturnType<Script>): Script =>
  ({ body }) =>
    body.model === 'big' ? answer : 'From the small one.';

describeOnBoth('A limit on one model', (newDatabase) => {
  test("holds that model, and neither the account's others nor a plan that names one", async () => {
    const clock = new ManualClock();
    const files = {
      'agents/helper.book': 'Helper\nMODEL big\n',
      'agents/other.book': 'Other\nMODEL small\n',
    };
    const setup = { database: await newDatabase(), clock, files, script: bigAnswers(googleQuota(20)) };
    const { api, model } = await testServer(setup);

    const held = await api.send(await api.newChat(), 'Hello');
    await api.until(held, { attempts: 0, waitingFor: { kind: 'hold' } });
    expect((await api.ask(await api.newChat('other'), 'Hello')).text).toBe('From the small one.');

    const plan = await api.post('agents/helper/plans', {
      message: 'Look.',
      intervalMs: HOUR_MS,
      model: 'small',
    });
    const { turnId } = await api.post(`plans/${plan.id}/run`);
    expect(await api.ended(turnId)).toMatchObject({ state: 'answered' });
    expect((await api.get('server')).holds).toMatchObject([
      { account: 'api', model: 'big', kind: 'usage-limit' },
    ]);

    model.script = () => 'Back.';
    await api.ok('DELETE', 'holds?account=api&model=big');
    expect(await api.ended(held)).toMatchObject({ state: 'answered', attempts: 1 });
  });
});

test("a model that the account's plan lacks is held with no promise of a reset, and its fallback answers", async () => {
  const files = { 'agents/helper.book': `Helper\n${WITH_FALLBACK}` };
  const { api, dir } = await testServer({ files, script: bigAnswers(googleQuota(0)) });

  expect((await api.ask(await api.newChat(), 'Hello')).text).toBe('From the small one.');
  expect((await api.get('server')).holds).toMatchObject([{ model: 'big', kind: 'misconfigured' }]);
  expect((await runCli(['status'], { dir })).stdout).toMatch(/On hold.*: api \(model big\)\./);
});

describeOnBoth('When a provider is down', (newDatabase) => {
  test.each([AWAY, OVERLOADED])('with a $status, the fallback answers until it is back', async (answer) => {
    const clock = new ManualClock();
    const files = { 'agents/helper.book': `Helper\n${WITH_FALLBACK}` };
    const setup = { database: await newDatabase(), clock, files, maxAttempts: 1, script: bigAnswers(answer) };
    const { api, model } = await testServer(setup);
    const chat = await api.newChat();

    expect((await api.ask(chat, 'One')).text).toBe('From the small one.');
    expect(await api.texts(chat, 'notice')).toEqual([expect.stringContaining('a fallback answers')]);
    const asked = model.requests.length;
    expect(await api.ended(await nudge(api))).toMatchObject({ state: 'answered' });
    expect(model.requests.slice(asked)).toMatchObject([{ body: { model: 'small' } }]);

    model.script = bigAnswers('From the big one.');
    clock.advance(MINUTE_MS);
    expect((await api.ask(chat, 'Two')).text).toBe('From the big one.');
  });
});

test('an outage that fallbacks hide is told once, however many agents meet it', async () => {
  const clock = new ManualClock();
  const services = await mockServices();
  const lines = `${WITH_FALLBACK}NOTIFY ${services.urlOf('webhook')}\n`;
  const files = { 'agents/helper.book': `Helper\n${lines}`, 'agents/other.book': `Other\n${lines}` };
  const { api } = await testServer({ clock, files, script: bigAnswers(AWAY) });

  for (const agent of ['helper', 'other', 'helper', 'other', 'helper', 'other']) {
    await api.ask(await api.newChat(agent), 'Hello');
    clock.advance(10 * MINUTE_MS);
  }
  await nudge(api);
  expect(await services.json(2)).toMatchObject([
    { type: 'hold', data: { title: 'api (model big) is unavailable' } },
    { type: 'report' },
  ]);
});

test('with every model down, a person is told, and unattended work takes the first that is back', async () => {
  const clock = new ManualClock();
  const files = { 'agents/helper.book': `Helper\n${WITH_FALLBACK}` };
  const { api, model } = await testServer({ clock, files, maxAttempts: 1, script: () => AWAY });
  expect(await api.ended(await api.send(await api.newChat(), 'Hello'))).toMatchObject({ state: 'failed' });

  clock.advance(1);
  const turn = await nudge(api);
  await api.until(turn, { waitingFor: { kind: 'outage' } });
  model.script = bigAnswers(AWAY);
  await sitOut(api, clock, turn);
  expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 1 });
});
