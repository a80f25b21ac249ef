import { readFileSync, statSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HOUR_MS } from '../../src/base/clock.ts';
import { Api } from '../support/api.ts';
import { ManualClock } from '../support/clock.ts';
import { typed } from '../support/cue.ts';
import { describeOnBoth } from '../support/databases.ts';
import { followLink } from '../support/people.ts';
import { testServer } from '../support/server.ts';

test('bad input is refused with its cause and remedy, and stores nothing', async () => {
  const { api } = await testServer();
  const chat = await api.newChat();
  const refusal = async (path: string, body?: string | Uint8Array) => {
    const response = await api.fetch(`/api/v1/${path}`, {
      method: body === undefined ? 'GET' : 'POST',
      body,
    });
    const { error } = await response.json();
    return `${response.status} ${error.code}: ${error.message}`;
  };
  const messages = `chats/${chat}/messages`;

  expect(await refusal(messages, '{"text": ')).toMatch(/^400 malformed_json/);
  expect(await refusal(messages, Buffer.from('{"text": "caf\xe9"}', 'latin1'))).toMatch(
    /^400 malformed_json.*UTF-8/,
  );
  expect(await refusal(messages, '{"text": 5}')).toMatch(/^400 invalid_request.*text: /);
  expect(await refusal(messages, '{"text": " \\n"}')).toMatch(/^400 empty_message/);
  expect(await refusal(messages, JSON.stringify({ text: 'é'.repeat(2 ** 19 + 1) }))).toMatch(
    /^413 message_too_large.*1 MiB/,
  );
  expect(await refusal(messages, 'x'.repeat(9 * 2 ** 20))).toMatch(/^413 request_too_large/);
  expect(await refusal(`${messages}?limit=1001`)).toMatch(/^400 invalid_request.*limit/);
  expect(await refusal(`${messages}?cursor=nonsense`)).toMatch(/^400 invalid_cursor/);
  expect(await refusal('agents/helpr/chats', '{}')).toMatch(/^404 unknown_agent.*Did you mean "helper"/);
  expect(await refusal('turns/none')).toMatch(/^404 unknown_turn/);
  expect(await refusal('nothing')).toMatch(/^404 unknown_route/);
  expect(await api.messages(chat)).toEqual([]);
});

test('a foreign Host or Origin is refused, whatever the credential', async () => {
  const { api } = await testServer({ publicUrl: 'https://agents.example.com' });
  const statusWith = (headers: Record<string, string>) =>
    new Promise((resolve) => {
      get(
        `${api.url}/api/v1/agents`,
        { headers: { authorization: `Bearer ${api.key}`, ...headers } },
        (response) => resolve(response.resume().statusCode),
      );
    });

  expect(await statusWith({ host: 'rebound.example.com' })).toBe(403);
  expect(await statusWith({ host: '127.0.0.1.example.com' })).toBe(403);
  for (const origin of ['https://example.com', 'http://127.0.0.1:1', 'null']) {
    expect(await statusWith({ origin })).toBe(403);
  }
  expect(await statusWith({ origin: api.url })).toBe(200);
  expect(await statusWith({ host: 'agents.example.com', origin: 'https://agents.example.com' })).toBe(200);
});

test('a link signs in once and within the hour, and no secret is stored as it is', async () => {
  const clock = new ManualClock();
  const { api, dir, signInLink, stop } = await testServer({
    clock,
    env: { RETINUE_ADMIN_KEY: 'a-key-for-scripts' },
  });
  const open = async (link: string) => (await followLink(link)).headers.get('set-cookie');
  const [link, lateLink] = [await signInLink(), await signInLink()];

  expect((await new Api(api.url, link.split('=')[1]).call('GET', 'agents')).status).toBe(401);
  const { headers } = await followLink(link);
  const cookie = headers.get('set-cookie') ?? '';
  expect(cookie).toMatch(/HttpOnly.*SameSite=Lax/);
  expect(await open(link)).toBeNull();
  clock.advance(HOUR_MS);
  expect(await open(lateLink)).toBeNull();

  const session = {
    cookie: cookie.split(';')[0],
    'retinue-proof': headers.get('retinue-proof') ?? '',
  };
  expect((await fetch(`${api.url}/api/v1/agents`, { headers: session })).status).toBe(200);
  expect((await fetch(`${api.url}/api/v1/agents`)).status).toBe(401);
  expect((await new Api(api.url, 'a-key-for-scripts').call('GET', 'limits')).status).toBe(200);
  expect(statSync(join(dir, '.retinue/server.json')).mode & 0o777).toBe(0o600);
  expect(statSync(join(dir, '.retinue')).mode & 0o777).toBe(0o700);

  await stop();
  const stored = readFileSync(join(dir, '.retinue/retinue.sqlite'), 'latin1');
  for (const secret of [
    session.cookie.split('.').at(-1),
    session['retinue-proof'],
    api.key,
    'a-key-for-scripts',
  ]) {
    expect(stored).not.toContain(secret);
  }
});

test('a stored limit applies at once and lasts, unless a flag pins it', async () => {
  const server = await testServer({ maxAttempts: 5 });
  const { api } = server;
  await api.ok('PATCH', 'limits', { maxParallel: 7 });
  expect((await api.call('PATCH', 'limits', { maxAttempts: 1 })).body.error.code).toBe('limit_pinned');

  await server.restart();
  expect(await api.get('limits')).toMatchObject({ maxParallel: 7, maxAttempts: 5, pinned: ['maxAttempts'] });
});

test('the OpenAPI document describes bodies and answers, and each of its references resolves', async () => {
  const document = await (await testServer()).api.get('/openapi.json');
  const send = document.paths['/api/v1/chats/{id}/messages'].post;

  expect(send.requestBody.content['application/json'].schema.properties.text.type).toBe('string');
  expect(send.responses[202].content['application/json'].schema.required).toEqual(['messageId', 'turnId']);
  const names = [...JSON.stringify(document).matchAll(/"\$ref":"#\/components\/schemas\/([^"]+)"/g)].map(
    ([, name]) => name,
  );
  expect(Object.keys(document.components.schemas)).toEqual(expect.arrayContaining(['Turn', ...names]));
});

describeOnBoth('Lists', (newDatabase) => {
  test('are paged with nothing missed or repeated', async () => {
    const { api } = await testServer({
      database: await newDatabase(),
      script: (request) => `re ${typed(request)}`,
    });
    const chats = [await api.newChat(), await api.newChat(), await api.newChat()];
    for (const text of 'abc') await api.ask(chats[0], text);

    const walk = async (path: string, field: string, cursor = ''): Promise<string[]> => {
      const { items, next } = await api.get(`${path}limit=2&cursor=${cursor}`);
      return [
        ...items.map((item: Record<string, string>) => item[field]),
        ...(next ? await walk(path, field, next) : []),
      ];
    };
    const texts = ['a', 're a', 'b', 're b', 'c', 're c'];

    expect(await walk(`chats/${chats[0]}/messages?`, 'text')).toEqual(texts);
    expect(await walk(`chats/${chats[0]}/messages?order=newest&`, 'text')).toEqual(texts.toReversed());
    expect((await walk('agents/helper/chats?kind=user&', 'id')).sort()).toEqual(chats.sort());
    expect(await walk('turns?agent=helper&', 'state')).toEqual(['answered', 'answered', 'answered']);
    expect(await walk('turns?state=open&', 'state')).toEqual([]);
  });
});
