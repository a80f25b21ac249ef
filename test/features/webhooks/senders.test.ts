import { createHmac } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { MINUTE_MS } from '../../../src/base/clock.ts';
import { ManualClock } from '../../support/clock.ts';
import { typed } from '../../support/cue.ts';
import { turnsOf } from '../../support/unattended.ts';
import { withHook } from './rig.ts';

const hex = (secret: string, text: string) => createHmac('sha256', secret).update(text).digest('hex');
const secondsOf = (clock: ManualClock) => Math.floor(clock.now() / 1000);
const REFUSED = { status: 401, error: { code: 'bad_signature' } };

test('Slack registers with its challenge, and its retries of an event run once', async () => {
  const [clock, secret] = [new ManualClock(), '8f742231b10e8888abcd99yyyzzz85a5'];
  const { api, model, call, deliveries } = await withHook({ secret }, { clock });
  const slack = (payload: object, { key = secret, at = secondsOf(clock), headers = {} } = {}) => {
    const body = JSON.stringify({ token: 'legacy', ...payload });
    return call(body, {
      'content-type': 'application/json',
      'x-slack-request-timestamp': String(at),
      'x-slack-signature': `v0=${hex(key, `v0:${at}:${body}`)}`,
      ...headers,
    });
  };

  const challenge = { type: 'url_verification', challenge: '3eZbrw1aBm2rZgRNFdxV2595' };
  expect(await slack(challenge, { key: 'another' })).toMatchObject(REFUSED);
  expect(await slack(challenge)).toMatchObject({ status: 200, challenge: challenge.challenge });
  expect(await turnsOf(api)).toEqual([]);

  const event = { type: 'app_mention', user: 'U061F7AUR', text: '<@U0LAN0Z89> is it up?', channel: 'C1' };
  const callback = { type: 'event_callback', team_id: 'T1', event, event_id: 'Ev0LAN670R', event_time: 1 };
  const firstAt = secondsOf(clock);
  const { turnId } = await slack(callback);
  await api.ended(turnId);
  expect(typed(await model.request(0))).toMatch(/the event "app_mention".*is it up\?/s);

  clock.advance(6 * MINUTE_MS);
  const headers = { 'x-slack-retry-num': '1', 'x-slack-retry-reason': 'http_timeout' };
  expect(await slack(callback, { headers })).toMatchObject({ status: 202, turnId, isDuplicate: true });
  expect((await slack(callback, { at: firstAt })).error.message).toContain('five minutes');
  expect(await turnsOf(api)).toHaveLength(1);
  expect(await deliveries()).toMatchObject([
    { outcome: 'refused' },
    { outcome: 'accepted', repeats: 1, turn: { state: 'answered' } },
    { outcome: 'dropped', event: 'url_verification' },
    { outcome: 'refused', preview: '' },
  ]);
});

test('Stripe is believed once its secret is stored, also while that is rolled, and a repeat runs once', async () => {
  const [clock, secret] = [new ManualClock(), 'whsec_Vq3kT0c9PzLm8sXaB2dE7fGh'];
  const { api, model, hook, call } = await withHook({ isSigned: true }, { clock });
  const stripe = (fields: object, secrets = [secret], at = secondsOf(clock)) => {
    const event = {
      id: 'evt_1',
      object: 'event',
      type: 'invoice.payment_failed',
      data: { object: {} },
      ...fields,
    };
    const body = JSON.stringify(event, null, 2);
    const signatures = secrets.map((key) => `v1=${hex(key, `${at}.${body}`)}`);
    return call(body, { 'stripe-signature': [`t=${at}`, ...signatures, `v0=${hex('test', body)}`].join() });
  };

  expect((await stripe({})).error.message).toContain('retinue hooks secret');
  expect(JSON.stringify(await api.ok('PATCH', `hooks/${hook.id}`, { secret }))).not.toContain(secret);

  const { turnId } = await stripe({ pending_webhooks: 2 });
  expect(typed(await model.request(0))).toContain('the event "invoice.payment_failed"');
  expect(await stripe({ pending_webhooks: 1 })).toMatchObject({ turnId, isDuplicate: true });
  expect(await stripe({ id: 'evt_2' }, ['whsec_next', secret])).toMatchObject({
    status: 202,
    isDuplicate: false,
  });
  expect(await stripe({ id: 'evt_3' }, [secret], secondsOf(clock) - 301)).toMatchObject(REFUSED);
  expect(await stripe({ id: 'evt_3' }, [])).toMatchObject(REFUSED);
});

const MERGE_REQUEST = { object_kind: 'merge_request', object_attributes: { iid: 1, action: 'open' } };

test("GitLab's secret token is taken for a signature, and a resent event runs once", async () => {
  const { model, hook, send } = await withHook({ isSigned: true });
  const gitlab = (body: object, headers: object) =>
    send(body, {
      'x-gitlab-event': 'Merge Request Hook',
      'x-gitlab-event-uuid': '13792a34-cac6-4fda-95a8-c58e00a3954e',
      'x-gitlab-webhook-uuid': crypto.randomUUID(),
      'x-gitlab-token': hook.secret,
      ...headers,
    });

  expect(await gitlab(MERGE_REQUEST, { 'x-gitlab-token': 'guess' })).toMatchObject(REFUSED);
  const keyed = { 'idempotency-key': 'a', 'webhook-id': 'a', 'webhook-timestamp': '1' };
  const { turnId } = await gitlab(MERGE_REQUEST, keyed);
  expect(await gitlab(MERGE_REQUEST, keyed)).toMatchObject({ turnId, isDuplicate: true });
  expect(typed(await model.request(0))).toContain('the event "Merge Request Hook"');

  // An older GitLab sends no key, and gives one event's id to those that it sets off.
  const pushes = [];
  for (const after of ['a', 'b', 'a'])
    pushes.push((await gitlab({ object_kind: 'push', after }, {})).isDuplicate);
  expect(pushes).toEqual([false, false, true]);
});

test("GitLab's signing token, like any Standard Webhook, signs the id, the time and the body", async () => {
  const secret = `whsec_${btoa('thirty-two bytes, made by GitLab')}`;
  const clock = new ManualClock();
  const { call } = await withHook({ secret }, { clock });
  const body = JSON.stringify(MERGE_REQUEST);
  const headers = {
    'webhook-id': 'a',
    'webhook-timestamp': String(secondsOf(clock)),
    'webhook-signature': new Webhook(secret).sign('a', new Date(clock.now()), body),
  };

  expect(await call(body, { ...headers, 'webhook-id': 'b' })).toMatchObject(REFUSED);
  expect(await call(`${body} `, headers)).toMatchObject(REFUSED);
  expect(await call(body, headers)).toMatchObject({ status: 202, isDuplicate: false });
});

test("another sender's own id field is not taken for a repeat", async () => {
  const { send } = await withHook();
  const alarm = { id: 'db-1', event_id: 'disk', type: 'alarm' };

  expect([await send(alarm), await send(alarm)]).toMatchObject([
    { isDuplicate: false },
    { isDuplicate: false },
  ]);
});
