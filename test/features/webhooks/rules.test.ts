import { expect, test } from 'vitest';
import { MINUTE_MS, SECOND_MS } from '../../../src/base/clock.ts';
import { ManualClock } from '../../support/clock.ts';
import { typed } from '../../support/cue.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { mockServices } from '../../support/services.ts';
import { turnsOf } from '../../support/unattended.ts';
import { helperWith } from '../plans/rig.ts';
import { withHook } from './rig.ts';

const AROUND = {
  repository: { full_name: 'acme/app', description: 'Padding. '.repeat(700) },
  sender: { login: 'dana', type: 'User' },
};
const issue = (number: number) => ({
  number,
  title: `Crash ${number}`,
  body: 'It fell.',
  labels: [{ name: 'bug' }],
});
const pull = { number: 9, title: 'Mend the crash', draft: false, head: { ref: 'mend' } };
const run = (conclusion: string) => ({ name: 'CI', display_title: 'Bump', head_branch: 'main', conclusion });

test("GitHub's preset passes a person's comment on a line of a pull request, with its place", async () => {
  const { api, model, send } = await withHook({ label: 'forge', preset: 'github' });
  const comment = { body: 'Off by one', path: 'src/sum.ts', line: 7 };
  const body = { ...AROUND, action: 'created', pull_request: pull, comment };
  const headers = { 'x-github-event': 'pull_request_review_comment' };

  expect((await send({ ...body, sender: { type: 'Bot' } }, headers)).turnId).toBeNull();
  const { turnId } = await send(body, headers);
  expect(turnId).not.toBeNull();
  expect((await api.get(`chats/${(await api.ended(turnId)).chatId}`)).title).toBe('forge: acme/app 9');
  expect(typed(await model.request(0))).toContain('"path":"src/sum.ts","line":7,"text":"Off by one"');
});

test('of thirty events from GitHub, its preset spends a turn only on those that matter', async () => {
  const services = await mockServices();
  const files = helperWith(`NOTIFY ${services.urlOf('webhook')}`);
  const { api, model, send, deliveries } = await withHook({ label: 'forge', preset: 'github' }, { files });
  const noise: [string, object][] = [
    ...Array(12).fill(['star', { action: 'created' }]),
    ...Array(9).fill(['issues', { action: 'labeled', issue: issue(1), label: { name: 'bug' } }]),
    ['push', { ref: 'refs/heads/main', commits: [] }],
    [
      'issue_comment',
      { action: 'created', issue: issue(1), comment: { body: 'Stale' }, sender: { type: 'Bot' } },
    ],
    ['pull_request', { action: 'opened', pull_request: { ...pull, draft: true } }],
    ['workflow_run', { action: 'completed', workflow_run: run('success') }],
  ];
  const news: [string, object][] = [
    ['issues', { action: 'opened', issue: issue(1) }],
    ['issues', { action: 'opened', issue: issue(2) }],
    ['issue_comment', { action: 'created', issue: issue(1), comment: { body: 'Me too' } }],
    ['pull_request', { action: 'ready_for_review', pull_request: pull }],
    ['workflow_run', { action: 'completed', workflow_run: run('failure') }],
  ];

  const chats = [];
  for (const [event, body] of [...noise, ...news]) {
    const { turnId } = await send({ ...AROUND, ...body }, { 'x-github-event': event });
    if (turnId) chats.push((await api.get(`chats/${(await api.ended(turnId)).chatId}`)).title);
  }

  expect(chats).toEqual(['1', '2', '1', '9', 'CI'].map((about) => `forge: acme/app ${about}`));
  expect(await services.json(5)).toHaveLength(5);
  expect(model.requests.map(({ body }) => body.messages.length)).toEqual([2, 2, 4, 2, 2]);
  expect(JSON.stringify(model.requests)).not.toContain('Padding');
  expect(typed(await model.request(2))).toMatch(/"issue_comment".*"title":"Crash 1".*\["bug"\].*"Me too"/s);
  expect(typed(await model.request(4))).toMatch(/"title":"Bump".*"state":"failure","branch":"main"/);
  expect((await deliveries()).slice(5)).toMatchObject(
    noise.map(() => ({ outcome: 'dropped', reason: 'It does not match "when".', turn: null })),
  );
});

describeOnBoth('A webhook with rules', (newDatabase) => {
  test('makes one turn of a burst for each subject, also across a restart', async () => {
    const clock = new ManualClock();
    const fields = { subject: 'body.host', select: 'body.text', batchSeconds: 30 };
    const { api, model, send, restart } = await withHook(fields, { clock, database: await newDatabase() });

    const burst = await Promise.all(
      ['a', 'a', 'b', 'a'].map((host, at) => send({ host, text: `Alarm ${at}` })),
    );
    const [first, , other] = burst.map(({ turnId }) => turnId);
    expect(burst.map(({ turnId }) => turnId)).toEqual([first, first, other, first]);
    await api.until(first, { waitingFor: { kind: 'batch', until: '2027-01-04T08:00:30.000Z' } });

    await restart();
    clock.advance(29 * SECOND_MS);
    expect((await send({ host: 'a', text: 'Last' })).turnId).toBe(first);
    expect(model.requests).toEqual([]);

    clock.advance(SECOND_MS);
    const [{ chatId }] = [await api.ended(first), await api.ended(other)];
    const [shown] = await api.texts(chatId, 'user');
    expect(shown).toMatch(
      /called 4 times.*Delivery 5, at 2027-01-04T08:00:29.000Z:\n```\nLast\n.*(Alarm [013].*){3}/s,
    );
    expect(model.requests.map(typed).sort()).toEqual([shown, expect.stringContaining('```\nAlarm 2\n```')]);
    expect((await send({ host: 'a', text: 'Later' })).turnId).not.toBe(first);
  });

  test('keeps a delivery on which "when" fails, says so once a day, and lets an admin try it and send it', async () => {
    const when = "contains(body.tags, 'urgent')";
    const { api, model, hook, send, deliveries } = await withHook(
      { when },
      { database: await newDatabase() },
    );
    const path = `hooks/${hook.id}/deliveries/1`;

    expect(await send({ text: 'Fire' })).toMatchObject({ status: 202, turnId: null });
    await send({ text: 'Smoke' });
    expect((await deliveries())[1]).toMatchObject({
      outcome: 'error',
      reason: expect.stringContaining('contains()'),
    });
    expect(await api.texts(hook.chatId, 'notice')).toEqual([expect.stringContaining(`/webhooks/${hook.id}`)]);

    expect(await api.post(`${path}/try`, { when: "body.text == 'Fire'", select: 'body.text' })).toEqual({
      outcome: 'accepted',
      reason: null,
      selection: 'Fire',
      subject: null,
    });
    expect(await turnsOf(api)).toEqual([]);

    const { turnId } = await api.post(`${path}/send`);
    expect(await api.post(`${path}/send`)).toEqual({ turnId, isDuplicate: true });
    expect(typed(await model.request(0))).toContain('{"text":"Fire"}');
    expect((await api.call('GET', `hooks/${hook.id}/deliveries/first`)).status).toBe(404);
  });

  test('drops any number without meeting the rate limit, and keeps only the latest of them', async () => {
    const { call, deliveries } = await withHook(
      { when: "body == 'Fire'" },
      { database: await newDatabase() },
    );
    await call('Fire');
    await Promise.all(Array.from({ length: 219 }, () => call('Star')));

    expect(await call('Fire')).toMatchObject({ status: 202, turnId: expect.any(String) });
    expect(await deliveries()).toHaveLength(202);
  });
});

test('a dropped delivery that is sent again is judged by the rules of that moment', async () => {
  const { api, hook, call } = await withHook({ when: "body == 'Fire'" });
  const headers = { 'x-github-delivery': 'a' };
  await call('Smoke', headers);
  await api.ok('PATCH', `hooks/${hook.id}`, { when: null });

  expect(await call('Smoke', headers)).toMatchObject({ turnId: expect.any(String), isDuplicate: false });
});

test('long ids keep their digits, and a delivery gets through whole where "select" or "subject" fails', async () => {
  const { api, model, hook, call } = await withHook({ select: 'reverse(body.ids)', subject: 'body.ids[0]' });

  const { chatId } = await api.ended(
    (await call('{"ids": [12345678901234567891, 1.5, "a\\"1234567890123456789"]}')).turnId,
  );
  expect((await api.get(`chats/${chatId}`)).title).toBe('alerts: 12345678901234567891');
  expect(typed(await model.request(0))).toContain('["a\\"1234567890123456789",1.5,"12345678901234567891"]');

  expect(await api.ended((await call('Not JSON')).turnId)).toMatchObject({ chatId: hook.chatId });
  expect(typed(await model.request(1))).toContain('Not JSON');
});

test('an expression that could never work is refused with the remedy', async () => {
  const { api, hook } = await withHook();
  const refusal = async (when: string) =>
    (await api.call('PATCH', `hooks/${hook.id}`, { when })).body.error?.message;

  expect(await refusal('body.count > 3')).toContain('a number as `3`');
  expect(await refusal('body.action == "opened"')).toContain("'opened' in single quotes");
  expect(await refusal("action == 'opened'")).toContain('body.action for a field');
  expect(await refusal("body.action = 'opened'")).toContain('Write "=="');
  expect(await refusal("body.tags[?name = 'a']")).toContain('Write "=="');
  expect(await refusal("let $it = body in $it.action == 'a=b'")).toBeUndefined();
  expect(await refusal('body.draft == false')).toContain('`false` in backticks');
  expect(await refusal("body.tags[?includes(name, 'a')]")).toContain('includes()');
  expect(await refusal("sort_by(body.alerts[?state == 'firing'], &at)[0].name")).toBeUndefined();
});

test('revoking a webhook loses nothing of an open batch', async () => {
  const clock = new ManualClock();
  const { api, model, hook, call } = await withHook({ batchSeconds: 60 }, { clock });
  await api.until((await call('One')).turnId, { waitingFor: { kind: 'batch' } });
  await call('Two');
  await api.ok('DELETE', `hooks/${hook.id}`);

  clock.advance(MINUTE_MS);
  expect(typed(await model.request(0))).toMatch(/Two.*One/s);
});
