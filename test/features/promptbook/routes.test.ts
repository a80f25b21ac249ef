import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resolveConfig } from '../../../src/server/config.ts';
import { runCli, spawnCli } from '../../support/cli.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { HELPER, testServer } from '../../support/server.ts';

const TOKEN = 'PTBK_AGENTS_SERVER_USER_CHAT_WORKER_TOKEN';
const configOf = (env: Record<string, string>, options = {}, files = {}) =>
  resolveConfig({ dir: scratch(files), options, env });

test("Promptbook's variables count below flags and our own", () => {
  const theirs = {
    PORT: '5000',
    PTBK_HOSTNAME: '0.0.0.0',
    PTBK_HARNESS: 'openai-codex',
    PTBK_MODEL: 'default',
    PTBK_THINKING_LEVEL: 'High',
  };
  expect(configOf({ ...theirs, NEXT_PUBLIC_SITE_URL: 'https://agents.example.com/' })).toMatchObject({
    port: 5000,
    host: '0.0.0.0',
    harness: { name: 'openai-codex' },
    model: null,
    thinkingLevel: 'high',
    publicUrl: 'https://agents.example.com',
  });

  expect(configOf(theirs, { host: '::1' }, { '.env': 'RETINUE_PORT=6000' })).toMatchObject({
    port: 6000,
    host: '::1',
  });
  expect(configOf({ NEXT_PUBLIC_SITE_URL: 'http://localhost:4440' }).publicUrl).toBeUndefined();
  expect(() => configOf({}, {}, { '.env': 'PORT=eighty' })).toThrow('PORT in .env must be a whole number');
  expect(() => configOf({ PTBK_HARNESS: 'nonsense' })).toThrow('PTBK_HARNESS: ');
});

test("with Promptbook's .env it starts on its own database, sets the password, and says what it ignored", async () => {
  const env =
    'PORT=4440\nADMIN_PASSWORD=correct horse\nPTBK_AGENTS_SERVER_DATABASE=sqlite\nPTBK_AGENTS_SERVER_SQLITE_PATH=old.sqlite';
  const { api, logs, dir } = await testServer({ files: { ...HELPER, '.env': env, 'old.sqlite': 'theirs' } });

  expect(logs.map(({ text }) => text).filter((text) => text.startsWith('Promptbook'))).toEqual([
    "Promptbook's variables in use: ADMIN_PASSWORD",
    "Promptbook's variables ignored: PORT, PTBK_AGENTS_SERVER_DATABASE, PTBK_AGENTS_SERVER_SQLITE_PATH",
    expect.stringContaining('chats and plans stayed behind'),
  ]);
  expect(readFileSync(join(dir, 'old.sqlite'), 'utf8')).toBe('theirs');
  await api.post('session', { name: 'admin', password: 'correct horse' });
});

test('an empty ADMIN_PASSWORD or token opens nothing', async () => {
  const { api } = await testServer({ files: { ...HELPER, '.env': `ADMIN_PASSWORD=" "\n${TOKEN}=` } });
  expect((await api.call('POST', 'session', { name: 'admin', password: ' ' })).status).toBe(401);
  expect(
    (
      await api.call('GET', '/api/internal/agent-runner-limits', undefined, {
        'x-user-chat-worker-token': '',
      })
    ).status,
  ).toBe(401);
});

test("the configured token opens the launcher's routes, and a turn's token its own agent's", async () => {
  const waiter = `#!/bin/sh\necho "$${TOKEN}" > token\nsleep 600`;
  const files = { 'agents/helper.book': 'Helper\nHARNESS command ./wait.sh\n', 'agents/wait.sh': waiter };
  const { api, workspace } = await testServer({ files, env: { [TOKEN]: 'configured' }, maxParallel: 5 });
  const call = (token: string, path: string, body?: object) =>
    api.call(body ? 'POST' : 'GET', `/api/internal/${path}`, body, { 'x-user-chat-worker-token': token });

  expect((await call('configured', 'agent-runner-limits')).body).toEqual({
    maxFailedAttempts: 3,
    maxParallelMessages: 5,
  });
  expect((await call('configured', 'user-chat-jobs/run', {})).status).toBe(204);

  const turnId = await api.send(await api.newChat(), 'Hello');
  const file = join(workspace(), 'token');
  await expect.poll(() => existsSync(file) && readFileSync(file, 'utf8')).toMatch(/\n/);
  const token = readFileSync(file, 'utf8').trim();
  const plans = (body: object, as = token) => call(as, 'agent-goal-chat-planned-messages', body);
  const runtime = (action: string, projectName = 'site0') =>
    call(token, 'agent-project-runtimes', { action, projectName });

  expect((await call('configured', 'user-chat-jobs/run', {})).body).toEqual({ ok: true });
  expect((await call(token, 'agent-runner-limits')).status).toBe(401);
  expect((await plans({ action: 'list' }, 'configured')).status).toBe(401);
  expect((await plans({ action: 'list', agentPermanentId: 'another' })).status).toBe(403);

  const { timeoutId } = (
    await plans({ action: 'set', agentPermanentId: 'helper', message: 'Tea', milliseconds: '86400000' })
  ).body;
  await plans({ action: 'update', timeoutId, message: 'Coffee' });
  expect((await plans({ action: 'list' })).body.plannedMessages).toMatchObject([
    { timeoutId, message: 'Coffee' },
  ]);
  expect((await plans({ action: 'cancel', timeoutId })).body.plannedMessages).toEqual([]);

  const names = Array.from({ length: 9 }, (_, index) => `site${index}`);
  writeFiles(workspace(), Object.fromEntries(names.map((name) => [`projects/${name}/index.html`, ''])));
  expect((await runtime('start')).body).toEqual({
    runtime: { url: expect.stringContaining('/projects/site0/'), port: expect.any(Number) },
  });
  for (const name of names.slice(1)) expect((await runtime('assign_port', name)).status).toBe(200);
  expect((await runtime('assign_port')).body.error.message).toContain(
    '8 projects are running, which is the limit',
  );
  expect((await runtime('terminate', 'site1')).body).toEqual({ runtime: null });
  expect((await runtime('assign_port')).status).toBe(200);

  await api.post(`turns/${turnId}/cancel`);
  await expect.poll(async () => (await plans({ action: 'list' })).status).toBe(401);
});

test('agents-server init, build and dev work as scripts call them', async () => {
  const dir = scratch();
  expect((await runCli(['agents-server', 'init'], { dir })).stdout).toContain('Wrote .env');
  expect(await runCli(['agents-server', 'build'], { dir })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Nothing needs building'),
  });

  const flags = [
    '--harness',
    'openai-codex',
    '--model',
    'default',
    '--thinking-level',
    'high',
    '--no-ui',
    '--allow-credits',
    '--force-build',
  ];
  const { output, kill } = spawnCli(['agents-server', 'dev', ...flags], { dir, env: { PORT: '0' } });
  await expect
    .poll(() => output.stdout)
    .toMatch(/Nothing needs building.*in use: PORT.*Retinue is listening on/s);
  expect((await kill()).code).toBe(0);
});
