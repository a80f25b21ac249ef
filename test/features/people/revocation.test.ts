import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { Api } from '../../support/api.ts';
import { never, saying } from '../../support/cue.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { obeying, order } from '../../support/obey.ts';
import { addPerson, PASSWORD, signIn } from '../../support/people.ts';
import { testServer } from '../../support/server.ts';
import { turnsOf } from '../../support/unattended.ts';

const CANCELLED = { state: 'cancelled', error: { code: 'access_revoked' } };
const QUESTION = { model: 'helper', messages: [{ role: 'user', content: 'Hello' }] };
const MCP_CALL = {
  jsonrpc: '2.0',
  id: 1,
  method: 'tools/call',
  params: { name: 'ask_agent', arguments: { agent: 'helper', message: 'Hello' } },
};

async function withKey(admin: Api) {
  const { id, key } = await admin.post('keys', { label: 'script' });
  return { script: new Api(admin.url, key), revoke: () => admin.ok('DELETE', `keys/${id}`) };
}

describeOnBoth('revoking', (newDatabase) => {
  test.each([
    ['a completion', '/v1/chat/completions', QUESTION, 401],
    ['a streamed completion', '/v1/chat/completions', { ...QUESTION, stream: true }, expect.any(Number)],
    ['an MCP call', '/mcp', MCP_CALL, 200],
  ])('a key ends %s, says why, and stops the model', async (_, path, body, status) => {
    const { api, model } = await testServer({
      database: await newDatabase(),
      script: (asked) => saying(asked, 'Well'),
    });
    const { script, revoke } = await withKey(api);
    const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
    const response = script.fetch(path, { method: 'POST', headers, body: JSON.stringify(body) });
    const { closed } = await model.request(0);

    await revoke();
    expect((await response).status).toEqual(status);
    expect(await (await response).text()).toContain('was revoked');
    await closed;
    expect(await turnsOf(api)).toMatchObject([CANCELLED]);
  });

  test("a key cancels what was sent, retried or set off with it, and not its user's other turns", async () => {
    const { api } = await testServer({ database: await newDatabase() });
    const { script, revoke } = await withKey(api);
    const plan = await api.post('agents/helper/plans', { message: 'Look.', schedule: '@daily' });
    await api.post('pause');

    const chat = await api.newChat();
    const [other, retried] = [await api.send(chat, 'Mine'), await api.send(chat, 'Again')];
    await api.post(`turns/${retried}/cancel`);
    await script.post(`turns/${retried}/retry`);
    const sent = await script.send(chat, 'Theirs');
    const review = await script.post('agents/helper/review');
    const run = await script.post(`plans/${plan.id}/run`);

    await revoke();
    for (const id of [retried, sent, review.turnId, run.turnId])
      expect(await api.turn(id)).toMatchObject(CANCELLED);
    expect(await api.turn(other)).toMatchObject({ state: 'queued' });
  });

  test('a member cancels their running and queued turns', async () => {
    const { api, model } = await testServer({ database: await newDatabase(), script: never });
    const dana = await addPerson(api, 'dana');
    const chat = await dana.newChat();
    await dana.send(chat, 'One');
    await dana.send(chat, 'Two');
    const { closed } = await model.request(0);

    await api.ok('DELETE', 'users/dana');
    await closed;
    expect(await turnsOf(api)).toMatchObject([CANCELLED, CANCELLED]);
    expect(model.requests).toHaveLength(1);
  });
});

test('a demoted admin loses the turns in chats that they may no longer see', async () => {
  const { api, model } = await testServer({ script: never });
  const dana = await addPerson(api, 'dana', 'admin');
  const [own, foreign] = [
    await dana.send(await dana.newChat(), 'One'),
    await dana.send(await api.newChat(), 'Two'),
  ];

  await model.request(1);
  model.script = (request) => (request.prompt.endsWith('Ring') ? never() : obeying(request));
  await dana.ask(await dana.newChat(), order('plan_set', { message: 'Ring', cronExpression: '0 13 * * *' }));
  const { turnId: wakeUp } = await api.post(`plans/${(await api.get('plans')).items[0].id}/run`);

  await api.ok('PATCH', 'users/dana', { role: 'member' });
  expect(await api.turn(wakeUp)).toMatchObject({ endedAt: null });
  expect(await api.turn(foreign)).toMatchObject(CANCELLED);
  expect(await api.turn(own)).toMatchObject({ endedAt: null });
});

test('signing out ends a request that waits, and leaves a message that was sent to be answered', async () => {
  const { api, model } = await testServer({ script: never });
  await api.post('users', { name: 'dana', password: PASSWORD });
  const { call } = await signIn(api.url, 'dana');
  const chat = (await call('POST', 'agents/helper/chats', {})).body.id;
  const { turnId } = (await call('POST', `chats/${chat}/messages`, { text: 'Hello' })).body;
  const waiting = call('POST', '/v1/chat/completions', QUESTION);
  await model.request(1);

  await call('DELETE', 'session');
  expect((await waiting).status).toBe(401);
  expect(await api.turn(turnId)).toMatchObject({ state: 'running' });
});

test('a request whose body arrives after its key was revoked is refused', async () => {
  const { api } = await testServer();
  const { script, revoke } = await withKey(api);
  const headers = { authorization: `Bearer ${script.key}`, expect: '100-continue' };
  const slow = request(`${api.url}/api/v1/keys`, { method: 'POST', headers });
  const answered = once(slow, 'response');
  await once(slow, 'continue');

  await revoke();
  slow.end(JSON.stringify({ label: 'late' }));
  expect((await answered)[0].resume().statusCode).toBe(401);
});
