import { expect, test } from 'vitest';
import { setPassword } from '../../../src/core/people/passwords.ts';
import { Api } from '../../support/api.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { PASSWORD, signIn } from '../../support/people.ts';
import { testServer } from '../../support/server.ts';

describeOnBoth('signing in', (newDatabase) => {
  test('a password gives an HttpOnly cookie, which signing out revokes with its streams', async () => {
    const { api, core } = await testServer({ database: await newDatabase() });
    await api.post('users', { name: 'Zoë', password: 'crème brûlée' });

    const zoe = await signIn(api.url, ' ZOË '.normalize('NFD'), 'crème brûlée'.normalize('NFD'));
    expect(zoe.setCookie).toMatch(/HttpOnly; SameSite=Lax$/);
    expect((await zoe.call('PATCH', 'me', { timeZone: 'europe/prague' })).status).toBe(200);
    expect((await zoe.call('GET', 'me')).body).toMatchObject({
      name: 'zoë',
      role: 'member',
      timeZone: 'Europe/Prague',
    });
    expect(JSON.stringify(await core.db.sql.selectFrom('users').selectAll().execute())).not.toContain(
      'crème',
    );

    const chat = (await zoe.call('POST', 'agents/helper/chats')).body;
    const stream = await new Api(api.url, '').follow(`chats/${chat.id}/events`, zoe.session);
    expect((await zoe.call('DELETE', 'session')).status).toBe(204);
    await stream.closed;
    expect((await zoe.call('GET', 'me')).status).toBe(401);
  });

  test('neither half of a session opens anything alone, nor with a half of another', async () => {
    const { api } = await testServer({ database: await newDatabase() });
    await api.post('users', { name: 'dana', password: PASSWORD });
    const [{ session }, other] = [await signIn(api.url, 'dana'), await signIn(api.url, 'dana')];
    const { cookie, 'retinue-proof': proof } = session;
    const statusOf = async (headers: Record<string, string>, query = '') =>
      (await fetch(`${api.url}/api/v1/me${query}`, { headers })).status;

    expect([await statusOf(session), await statusOf({ cookie }, `?proof=${proof}`)]).toEqual([200, 200]);
    const halves: Record<string, string>[] = [
      { cookie },
      { 'retinue-proof': proof },
      { ...other.session, cookie },
      { authorization: `Bearer ${cookie.split('=')[1]}` },
    ];
    for (const headers of halves) expect(await statusOf(headers)).toBe(401);
  });

  test('setting the same password keeps sessions, and a new one ends them', async () => {
    const { api, core } = await testServer({ database: await newDatabase() });
    const { id } = await api.get('me');
    await setPassword(core.db, id, PASSWORD);
    const admin = await signIn(api.url, 'admin');

    await setPassword(core.db, id, PASSWORD);
    expect((await admin.call('GET', 'me')).status).toBe(200);
    await setPassword(core.db, id, 'another one');
    expect((await admin.call('GET', 'me')).status).toBe(401);
  });
});

test('a wrong password, an unknown name and a user with no password get one answer', async () => {
  const { api } = await testServer();
  await api.post('users', { name: 'dana', password: PASSWORD });

  for (const [name, password] of [
    ['dana', 'wrong'],
    ['no\0body', PASSWORD],
    ['admin', ''],
  ] as const) {
    expect(await signIn(api.url, name, password)).toMatchObject({
      status: 401,
      body: { error: { code: 'wrong_password', message: 'The name or the password is wrong.' } },
      setCookie: '',
    });
  }
});

test('changing your password needs the current one, and ends only your other sessions', async () => {
  const { api } = await testServer();
  await api.post('users', { name: 'dana', password: PASSWORD });
  const [laptop, phone] = [await signIn(api.url, 'dana'), await signIn(api.url, 'dana')];

  expect((await laptop.call('PUT', 'me/password', { password: 'battery staple' })).status).toBe(403);
  expect(
    (await laptop.call('PUT', 'me/password', { current: PASSWORD, password: 'battery staple' })).status,
  ).toBe(204);

  expect((await laptop.call('GET', 'me')).status).toBe(200);
  expect((await phone.call('GET', 'me')).status).toBe(401);
  expect((await signIn(api.url, 'dana', 'battery staple')).status).toBe(201);
});

test('guesses are counted by the address that a trusted proxy gives, and by no other header', async () => {
  for (const [trustProxy, afterwards] of [
    ['127.0.0.1', 201],
    ['192.0.2.0/24', 429],
  ] as const) {
    const { api } = await testServer({ trustProxy });
    await api.post('users', { name: 'dana', password: PASSWORD });

    const guess = () => signIn(api.url, 'dana', 'wrong', { 'x-forwarded-for': '198.51.100.1' });
    const statuses = (await Promise.all(Array.from({ length: 8 }, guess))).map(({ status }) => status);
    expect(statuses.sort()).toEqual([401, 401, 401, 401, 401, 429, 429, 429]);

    expect((await signIn(api.url, 'dana', PASSWORD, { 'x-forwarded-for': '198.51.100.2' })).status).toBe(
      afterwards,
    );
  }
});

test('a start with a --trust-proxy that is no address says so', async () => {
  await expect(testServer({ trustProxy: 'true' })).rejects.toThrow(
    /--trust-proxy takes addresses.*not "true"/,
  );
});
