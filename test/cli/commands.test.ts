import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli, spawnCli } from '../support/cli.ts';
import { saying, typed } from '../support/cue.ts';
import { callTool, mockModel } from '../support/model.ts';
import { followLink } from '../support/people.ts';
import { scratch } from '../support/scratch.ts';
import { HELPER, testServer } from '../support/server.ts';

test('chat streams the reply alone to stdout, with no terminal escape, and tool calls to stderr', async () => {
  const { dir, model } = await testServer({
    script: ({ toolResults }) =>
      toolResults.length > 0
        ? 'Noted\u001b]0;title\u0007 \u001b[31mwell.'
        : callTool('memory_write', { text: 'x' }),
  });

  expect(await runCli(['chat', 'helper', 'Note', 'this'], { dir })).toEqual({
    code: 0,
    stdout: 'Noted well.\n',
    stderr: '· memory_write {"text":"x"}\n',
  });
  await runCli(['chat', 'helper'], { dir, input: '\uFEFFfrom a\r\npipe\r\n' });
  await runCli(['chat', 'helper', 'Read:', '-'], { dir, input: 'a diff' });
  expect([...new Set(model.requests.map(typed))]).toEqual(['Note this', 'from a\npipe', 'Read:\n\na diff']);
});

test('chat exits with 1 and the cause when the turn fails or the agent is unknown', async () => {
  const { dir } = await testServer({
    maxAttempts: 1,
    script: () => ({ status: 500, body: { error: { message: 'Out of cheese' } } }),
  });

  expect(await runCli(['chat', 'helper', 'hello'], { dir })).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('Out of cheese'),
  });
  expect(await runCli(['chat', 'helpr', 'hello'], { dir })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Did you mean "helper"'),
  });
});

test('Ctrl+C in chat cancels the turn', async () => {
  const { dir, api } = await testServer({ script: (request) => saying(request, 'Half') });
  const chat = spawnCli(['chat', 'helper', 'hello'], { dir });
  await expect.poll(() => chat.output.stdout).toBe('Half');

  expect(await chat.kill('SIGINT')).toMatchObject({ code: 1 });
  expect((await api.get('turns')).items).toMatchObject([{ state: 'cancelled' }]);
});

test('chat follows its turn through a restart of the server', async () => {
  const server = await testServer({ script: (request) => saying(request, 'Half') });
  const chat = spawnCli(['chat', 'helper', 'hello'], { dir: server.dir });
  await expect.poll(() => chat.output.stdout).toBe('Half');

  server.model.script = () => 'The whole reply';
  await server.restart();
  expect(await chat.ended).toMatchObject({
    code: 0,
    stdout: 'Half\nThe whole reply\n',
    stderr: expect.stringContaining('starts again'),
  });
});

test('chat with no server and no harness says how to connect one, and keeps the message', async () => {
  const dir = scratch(HELPER);

  expect(await runCli(['chat', 'helper', 'hello'], { dir })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/retinue connect[\s\S]*is kept/),
  });
  const status = JSON.parse((await runCli(['status', '--json'], { dir })).stdout);
  expect(status).toMatchObject({
    isRunning: false,
    turns: [{ state: 'queued', waitingFor: { kind: 'hold' } }],
  });
});

test('pause, status and resume say what waits and why; link signs in', async () => {
  const { dir, api } = await testServer();
  await runCli(['pause', 'helper'], { dir });
  const turn = await api.send(await api.newChat(), 'hello');

  expect((await runCli(['status'], { dir })).stdout).toMatch(
    /helper +api +paused, 1 waiting[\s\S]*queued +Helper is paused/,
  );
  await runCli(['resume', 'helper'], { dir });
  expect(await api.ended(turn)).toMatchObject({ state: 'answered' });

  const link = (await runCli(['link'], { dir })).stdout.trim();
  expect((await followLink(link)).headers.get('set-cookie')).toContain('HttpOnly');
});

test('init overwrites nothing, and adds only the missing .gitignore entries', async () => {
  const dir = scratch({ '.gitignore': 'dist\r\n/.env', 'agents/assistant.book': 'Mine' });
  await runCli(['init'], { dir });
  writeFileSync(join(dir, '.env'), 'MINE=1');

  expect((await runCli(['init'], { dir })).stdout).toContain('there already');
  const contents = ['.gitignore', '.env', 'agents/assistant.book'].map((name) =>
    readFileSync(join(dir, name), 'utf8'),
  );
  expect(contents).toEqual(['dist\r\n/.env\r\n.retinue/\r\nretinue-*.tar.gz\r\n', 'MINE=1', 'Mine']);
});

test('wrong usage exits with 2 and a failure with 1, each with its cause and no stack trace', async () => {
  const { dir, api } = await testServer();
  const outcome = async (args: string[], where = { dir: scratch(HELPER) }) => {
    const { code, stderr } = await runCli(args, where);
    expect(stderr).not.toMatch(/\n\s+at /);
    return `${code} ${stderr}`;
  };

  expect(await outcome(['start', '--prot', '1'])).toMatch(/^2 .*unknown option[\s\S]*Did you mean --port/);
  expect(await outcome(['start', '--port', 'eighty'])).toMatch(/^2 .*--port must be a whole number/);
  expect(await outcome(['start', '--port', new URL(api.url).port])).toMatch(/^1 .*port is in use.*--port/);
  expect(await outcome(['start', '--port', '0'], { dir: scratch({ '.retinue': 'a file' }) })).toMatch(
    /^1 .*cannot be written.*--dir/,
  );
  expect(await outcome(['start', '--port', '0'], { dir })).toContain(
    `1 retinue: Another Retinue (process ${process.pid}, at ${api.url})`,
  );
});

test('two chats at once with no server are both answered', async () => {
  const model = await mockModel((request) => `re ${typed(request)}`);
  const where = { dir: scratch(HELPER), env: model.env };
  const results = await Promise.all(['one', 'two'].map((text) => runCli(['chat', 'helper', text], where)));

  expect(results).toMatchObject([
    { code: 0, stdout: 're one\n' },
    { code: 0, stdout: 're two\n' },
  ]);
});
