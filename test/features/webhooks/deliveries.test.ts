import { expect, test } from 'vitest';
import { DAY_MS } from '../../../src/base/clock.ts';
import { ManualClock } from '../../support/clock.ts';
import { cue, typed } from '../../support/cue.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { helperWith } from '../plans/rig.ts';
import { withHook } from './rig.ts';

const LARGE = `${'Trace. '.repeat(100_000)}The end`;
const KEY = { 'idempotency-key': 'a' };

test.each([
  ['', 40_000],
  ['MODEL mock context=8000', 8000],
])('a large delivery is cut to a page, and the agent can read on (%s)', async (line, chars) => {
  const reads = [chars, 700_000].map((offset) => callTool('webhook_read', { number: 1, offset }));
  const { api, model, call } = await withHook(
    { instructions: 'Triage this.' },
    { files: helperWith(line), script: ({ toolResults }) => reads[toolResults.length] ?? 'Read.' },
  );
  await api.ended((await call(LARGE)).turnId);

  const message = typed(await model.request(0));
  expect(message.length).toBeLessThan(chars + 500);
  expect(message).toMatch(/^Triage this\..*outside data/s);
  expect(message).toContain(`webhook_read with {"number": 1, "offset": ${chars}}`);
  expect((await model.request(1)).toolResults[0]).toContain('It goes on at offset');
  expect((await model.request(2)).toolResults[1]).toContain('The end');
});

test('a model without tools is told that the body was cut, and of no tool', async () => {
  const { api, model, call } = await withHook({}, { files: helperWith('MODEL mock context=8000 tools=off') });
  await api.ended((await call(LARGE)).turnId);

  const message = typed(await model.request(0));
  expect(message.length).toBeLessThan(8500);
  expect(message).toMatch(/```\n\nThat is the first 8,000 of its 700,007 characters\.$/);
});

test('a large delivery is cut even if its webhook was revoked while it waited', async () => {
  const first = cue();
  const { api, model, hook, call } = await withHook({}, { script: () => first.promise });
  await call('One');
  const { turnId } = await call(LARGE);
  await api.ok('DELETE', `hooks/${hook.id}`);
  first.give('Seen.');
  await api.ended(turnId);

  expect(typed(await model.request(1)).length).toBeLessThan(41_000);
});

test('a program gets a large delivery whole', async () => {
  const files = {
    ...helperWith('HARNESS command node ./tail.mjs'),
    'agents/tail.mjs': `import { json } from 'node:stream/consumers';
      console.log((await json(process.stdin)).messages.at(-1).text.length);`,
  };
  const { api, hook, call } = await withHook({}, { files });
  await api.ended((await call(LARGE)).turnId);

  expect(Number((await api.texts(hook.chatId, 'agent'))[0])).toBeGreaterThan(LARGE.length);
});

test('a digest is fitted to a small window', async () => {
  const budget = (turns: number) => helperWith(`MODEL mock context=8000\nBUDGET ${turns} turns per day`);
  const { model, call, write } = await withHook({}, { files: budget(0) });
  for (let number = 0; number < 10; number++) await call('Trace. '.repeat(1000));
  await write(budget(1));

  const message = typed(await model.request(0));
  expect(message.length).toBeLessThan(11_000);
  expect(message).toContain('Call webhook_read with {"from": 6}');
});

describeOnBoth('A delivery whose turn never began', (newDatabase) => {
  const held = async () => {
    const clock = new ManualClock();
    const files = helperWith('BUDGET 0 turns per day');
    const rules = { when: "body != 'Noise'", subject: 'body' };
    return { clock, ...(await withHook(rules, { clock, files, database: await newDatabase() })) };
  };

  test('is forgotten like any other, unless it still waits', async () => {
    const { api, clock, call, deliveries } = await held();
    await api.post(`turns/${(await call('Stopped')).turnId}/cancel`);
    await api.ok('DELETE', `chats/${(await api.turn((await call('Deleted')).turnId)).chatId}`);
    await call('Waiting');

    clock.advance(61 * DAY_MS);
    await api.post(`turns/${(await call('Recent')).turnId}/cancel`);
    for (let number = 5; number <= 20; number++) await call('Noise');

    expect((await deliveries()).slice(16)).toMatchObject([{ preview: 'Recent' }, { preview: 'Waiting' }]);
  });

  test('is taken anew once its chat is deleted, from its sender or an admin', async () => {
    const { api, hook, call } = await held();
    const drop = async (turnId: string) => api.ok('DELETE', `chats/${(await api.turn(turnId)).chatId}`);
    await drop((await call('Alarm', KEY)).turnId);

    const again = await call('Alarm', KEY);
    expect(again.isDuplicate).toBe(false);
    expect(await call('Alarm', KEY)).toMatchObject({ turnId: again.turnId, isDuplicate: true });

    await drop(again.turnId);
    const sent = await api.post(`hooks/${hook.id}/deliveries/1/send`);
    expect(sent.isDuplicate).toBe(false);
    expect(await api.turn(sent.turnId)).toMatchObject({ state: 'queued' });
  });
});

test('a delivery that was answered stays a repeat once its chat is deleted, and names no turn', async () => {
  const { api, hook, call } = await withHook();
  await api.ended((await call('Alarm', KEY)).turnId);
  await api.ok('DELETE', `chats/${hook.chatId}`);

  expect(await call('Alarm', KEY)).toMatchObject({ turnId: null, isDuplicate: true });
});

test('a closed, read-only agent can still set a plan in answer to a delivery, as the recipe warns', async () => {
  const plan = callTool('plan_set', { message: 'Look again.', intervalMs: DAY_MS });
  const { api, call } = await withHook(
    {},
    {
      files: helperWith('CLOSED\nPERMISSIONS read-only'),
      script: ({ toolResults }) => toolResults[0] ?? plan,
    },
  );
  await api.ended((await call('Look again every day.')).turnId);

  expect((await api.get('agents/helper/plans')).items).toMatchObject([{ message: 'Look again.' }]);
});
