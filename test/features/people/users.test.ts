import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Api } from '../../support/api.ts';
import { runCli } from '../../support/cli.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { addPerson, PASSWORD, signIn } from '../../support/people.ts';
import { scratch } from '../../support/scratch.ts';
import { HELPER, testServer } from '../../support/server.ts';
import { OUTAGE } from '../../support/unattended.ts';
import { askWith } from '../files/support.ts';

describeOnBoth('users', (newDatabase) => {
  test('removing a user ends their keys and streams, and leaves their chats to admins alone', async () => {
    const { api } = await testServer({ database: await newDatabase() });
    const dana = await addPerson(api, 'dana');
    const chatId = await dana.newChat();
    await dana.ask(chatId, 'Keep this');
    const stream = await dana.follow(`chats/${chatId}/events`);

    await api.ok('DELETE', 'users/Dana');
    await stream.closed;
    expect((await dana.call('GET', 'me')).status).toBe(401);
    expect(await api.texts(chatId, 'user')).toEqual(['Keep this']);
    expect((await (await addPerson(api, 'dana')).call('GET', `chats/${chatId}`)).status).toBe(404);
  });

  test("a chat's attachments follow its owner's role, and go with the chat after she is removed", async () => {
    const { api, dir } = await testServer({ database: await newDatabase() });
    const dana = await addPerson(api, 'dana');
    const chatId = await dana.newChat();
    await askWith(dana, chatId, 'Keep this', { 'payslip.txt': 'Private' });
    const copies = () =>
      readdirSync(join(dir, '.retinue/agents'), { recursive: true, encoding: 'utf8' })
        .filter((path) => path.endsWith('payslip.txt'))
        .map((path) => (path.includes('@') ? 'hers' : 'shared'));

    await api.ok('PATCH', 'users/dana', { role: 'admin' });
    expect(copies()).toEqual(['shared']);
    await api.ok('PATCH', 'users/dana', { role: 'member' });
    expect(copies()).toEqual(['hers']);

    await api.ok('DELETE', 'users/dana');
    await api.ok('DELETE', `chats/${chatId}`);
    expect(copies()).toEqual([]);
  });

  test("what a removed member had not read does not become the admins' news", async () => {
    const { api } = await testServer({ database: await newDatabase(), maxAttempts: 1, script: () => OUTAGE });
    const dana = await addPerson(api, 'dana');
    await dana.ended(await dana.send(await dana.newChat(), 'Hello'));
    expect((await dana.get('inbox')).items).toHaveLength(1);

    await api.ok('DELETE', 'users/dana');
    expect((await api.get('inbox')).items).toEqual([]);
  });

  test('the last admin stays, even when two demote each other at once', async () => {
    const { api } = await testServer({ database: await newDatabase() });
    for (const [method, body] of [['DELETE'], ['PATCH', { role: 'member' }]] as const) {
      expect((await api.call(method, 'users/admin', body)).body.error.code).toBe('last_admin');
    }

    await api.post('users', { name: 'dana', role: 'admin' });
    const demotions = ['admin', 'dana'].map((name) => api.call('PATCH', `users/${name}`, { role: 'member' }));
    expect((await Promise.all(demotions)).map(({ status }) => status).sort()).toEqual([200, 409]);
  });

  test('a member manages only their own keys, and a secret is shown once', async () => {
    const { api } = await testServer({ database: await newDatabase() });
    const dana = await addPerson(api, 'dana');
    await api.post('keys', { label: 'of the admin' });
    const made = await dana.post('keys', { label: 'laptop' });

    expect((await dana.call('POST', 'keys', { label: 'x', user: 'admin' })).status).toBe(403);
    expect((await dana.get('keys')).items).toMatchObject([{ label: 'tests' }, { label: 'laptop' }]);
    expect(JSON.stringify(await api.get('keys'))).not.toContain(made.key);

    await dana.ok('DELETE', `keys/${made.id}`);
    expect((await new Api(api.url, made.key).call('GET', 'me')).status).toBe(401);
  });
});

test("a demoted admin's open stream ends", async () => {
  const { api } = await testServer();
  const dana = await addPerson(api, 'dana', 'admin');
  const chatId = await api.newChat();
  const stream = await dana.follow(`chats/${chatId}/events`);

  await api.ok('PATCH', 'users/dana', { role: 'member' });
  await stream.closed;
  expect((await dana.call('GET', `chats/${chatId}`)).status).toBe(404);
});

test.each([
  [{ name: 'ADMIN ' }, 'name_taken'],
  [{ name: '<b>x</b>' }, 'invalid_name'],
  [{ name: '..' }, 'invalid_name'],
  [{ name: 'dana', password: 'short' }, 'invalid_request'],
])('adding %j is refused', async (user, code) => {
  const { api } = await testServer();
  expect((await api.call('POST', 'users', user)).body.error.code).toBe(code);
});

test('the commands add a user with a piped password, list, sign out and revoke', async () => {
  const { api, dir } = await testServer();

  const added = await runCli(['users', 'add', 'Dana', '--password'], { dir, input: `\uFEFF${PASSWORD}\r\n` });
  expect(added).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('their own chats, memory and workspace'),
  });
  const dana = await signIn(api.url, 'dana');
  expect((await dana.call('GET', 'me')).status).toBe(200);

  expect((await runCli(['users', '--dir', dir, 'sign-out', 'dana'], { dir: scratch() })).code).toBe(0);
  expect((await dana.call('GET', 'me')).status).toBe(401);
  expect((await runCli(['users'], { dir })).stdout).toMatch(/^dana +member +password$/m);
  expect(await runCli(['users', 'password', 'dana'], { dir })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Standard input must hold the password'),
  });
});

test('a key made with no server running works once one is, until it is revoked', async () => {
  const dir = scratch(HELPER);
  const key = (await runCli(['keys', 'add', 'nightly script'], { dir })).stdout.trim();
  const script = new Api((await testServer({ dir })).api.url, key);
  expect(await script.get('me')).toMatchObject({ name: 'admin' });

  const [{ id }] = JSON.parse((await runCli(['keys', '--json'], { dir })).stdout);
  expect((await runCli(['keys', 'revoke', id], { dir })).code).toBe(0);
  expect((await script.call('GET', 'me')).status).toBe(401);
});
