import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { MINUTE_MS } from '../../../src/base/clock.ts';
import { turnEnded } from '../../../src/core/turns/end.ts';
import { openSqliteFile } from '../../../src/db/sqlite-file.ts';
import { ManualClock } from '../../support/clock.ts';
import { cue, never, typed } from '../../support/cue.ts';
import { callTool } from '../../support/model.ts';
import { commandAgent, living, pidsIn, START_TOOL } from '../../support/processes.ts';
import { scratch } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';

test('a program gets the chat on stdin and an allow-listed environment, with nothing in its arguments', async () => {
  const rule = 'x'.repeat(52_000);
  const { api } = await testServer({
    files: commandAgent(
      'console.log(JSON.stringify({ input, env: process.env, args: process.argv.slice(2) }))',
      `ENV SHOWN\nRULE ${rule}`,
    ),
    env: { SHOWN: 'yes', HIDDEN_SECRET: 'no', NODE_OPTIONS: '--no-such-flag' },
  });
  const { input, env, args } = JSON.parse((await api.ask(await api.newChat(), '$(hello)')).text);

  expect(input).toMatchObject({ version: 1, messages: [{ role: 'user', text: '$(hello)' }] });
  expect(input.instructions).toContain(rule);
  expect(input.instructions).toContain('It is now');
  expect(args).toEqual([]);
  expect(env).toMatchObject({ SHOWN: 'yes', RETINUE_URL: api.url });
  expect(Object.keys(env)).not.toEqual(
    expect.arrayContaining([expect.stringMatching(/HIDDEN|OPENAI|NODE_OPTIONS/)]),
  );
});

test("a turn's token opens its tools while it runs, and nothing else ever", async () => {
  const { api, workspace } = await testServer({
    files: commandAgent(`
      const headers = { authorization: 'Bearer ' + process.env.RETINUE_TURN_TOKEN, 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
      const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'memory_write', arguments: { text: 'By MCP' } } });
      (async () => {
        await (await fetch(process.env.RETINUE_MCP_URL, { method: 'POST', headers, body })).text();
        const { status } = await fetch(process.env.RETINUE_URL + '/api/v1/agents', { headers });
        console.log(JSON.stringify({ status, headers, body, url: process.env.RETINUE_MCP_URL }));
      })();`),
  });
  const reply = await api.ask(await api.newChat(), 'go');
  const { status, headers, body, url } = JSON.parse(reply.text);

  expect(reply.toolCalls).toMatchObject([{ name: 'memory_write', state: 'done' }]);
  expect(readFileSync(join(workspace(), 'MEMORY.md'), 'utf8')).toContain('- By MCP');
  expect(status).toBe(401);
  expect((await fetch(url, { method: 'POST', headers, body })).status).toBe(401);
});

test('an agent can commit, under its own name', async () => {
  const git = "git init -q . && git commit -q --allow-empty -m first && git log --format='%an <%ce>'";
  const files = commandAgent(
    `process.stdout.write(require('child_process').execSync("${git}"))`,
    'META ID helper',
  );
  const { api } = await testServer({ files });

  expect((await api.ask(await api.newChat(), 'go')).text).toBe('Helper <helper@retinue.invalid>\n');
});

test('a program that crashes fails the turn with the end of its stderr, and the next turn starts', async () => {
  const files = commandAgent(
    `if (text === 'crash') { console.error('Out of cheese'); process.exit(3); } console.log('fine')`,
  );
  const { api } = await testServer({ files, maxAttempts: 1 });
  const chat = await api.newChat();

  const { error } = await api.ended(await api.send(chat, 'crash'));
  expect(error.message).toMatch(/exited with code 3[\s\S]*Out of cheese/);
  expect((await api.ask(chat, 'next')).text).toBe('fine\n');
});

test('a turn past its TIMEOUT is not retried, leaves no process, and the next turn starts', async () => {
  const clock = new ManualClock();
  const files = commandAgent(
    `if (text === 'next') console.log('fine'); else { process.on('SIGTERM', () => {}); ${START_TOOL} setInterval(() => {}, 1000); }`,
    'TIMEOUT 5 minutes',
  );
  const { api, workspace } = await testServer({ files, clock });
  const chat = await api.newChat();
  const [stuck, next] = [await api.send(chat, 'stuck'), await api.send(chat, 'next')];
  const pids = await pidsIn(join(workspace(), 'pids'), 2);

  clock.advance(5 * MINUTE_MS);
  expect(await api.ended(stuck)).toMatchObject({ state: 'failed', attempts: 1, error: { code: 'timeout' } });
  expect(living(pids)).toEqual([]);
  expect(await api.ended(next)).toMatchObject({ state: 'answered' });
});

test('ten minutes of silence fail the attempt', async () => {
  const clock = new ManualClock();
  const { api, model } = await testServer({ clock, script: never });
  const turn = await api.send(await api.newChat(), 'hello');
  await model.request(0);

  clock.advance(10 * MINUTE_MS);
  await api.until(turn, {
    attempts: 1,
    waitingFor: { kind: 'back-off', message: expect.stringContaining('silent') },
  });
});

test('a program that never stops printing is ended at the limit of a reply', async () => {
  const { api } = await testServer({
    files: commandAgent(`(function flood() { process.stdout.write('\\x00\\xff'.repeat(50000), flood); })()`),
  });

  const turn = await api.send(await api.newChat(), 'go');
  expect(await api.ended(turn)).toMatchObject({
    state: 'failed',
    attempts: 1,
    error: { code: 'reply_too_large' },
  });
});

test('history is bounded by half of what the window has left, and an empty reply is a failure that halves it again', async () => {
  const clock = new ManualClock();
  const { api, model } = await testServer({
    clock,
    model: 'mock context=2300 tools=off',
    script: () => 'OK',
  });
  const chat = await api.newChat();
  for (let index = 0; index < 12; index++) await api.ask(chat, `${index} ${'word '.repeat(80)}`);

  const lengthOf = (index: number) => (model.requests.at(index)?.body.messages.length ?? 0) - 2;
  expect(lengthOf(-1)).toBe(16);

  model.script = ({ body }) => (body.messages.length > 10 ? '' : 'OK');
  const turn = await api.send(chat, 'more');
  const { waitingFor } = await api.until(turn, {
    waitingFor: { message: expect.stringContaining('empty reply') },
  });
  clock.advanceTo(waitingFor.until);
  await api.until(turn, { state: 'answered' });
  expect(lengthOf(-1)).toBe(8);
});

test('a reply that the database refuses is stored when it can be, with no second model call', async () => {
  const answer = cue();
  const { api, model, dir, logs } = await testServer({ script: () => answer.promise });
  const chat = await api.newChat();
  const turn = await api.send(chat, 'hello');
  await model.request(0);

  const outsider = openSqliteFile(join(dir, '.retinue/retinue.sqlite'));
  onTestFinished(() => outsider.close());
  outsider.exec('pragma busy_timeout = 5000; begin immediate');
  answer.give('kept');

  await expect.poll(async () => (await api.call('GET', '/ok')).status).toBe(503);
  expect(await api.call('POST', `chats/${chat}/messages`, { text: 'refused' })).toMatchObject({
    status: 503,
  });
  outsider.exec('rollback');

  expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 1 });
  expect(await api.call('GET', '/api/health')).toEqual({ status: 200, body: { ok: true } });
  expect(model.requests).toHaveLength(1);
  expect(logs.filter(({ text }) => text.includes('outcome could not be saved'))).toHaveLength(1);
});

test('a suffix follows each reply once, and a closed agent has no memory', async () => {
  const { api, model } = await testServer({
    files: { 'agents/helper.book': 'Helper\nMESSAGE SUFFIX Not legal advice.\nCLOSED' },
    script: typed,
  });
  const chat = await api.newChat();

  expect((await api.ask(chat, 'Yes.')).text).toBe('Yes.\n\nNot legal advice.');
  expect((await api.ask(chat, 'No. Not legal advice.')).text).toBe('No. Not legal advice.');
  expect(model.requests[0]?.body.tools?.map((tool) => tool.function.name)).not.toContain('memory_write');
});

test('a full memory takes more, and its mirror follows no link', async () => {
  const outside = scratch({ 'precious.txt': 'untouched' });
  const { api, workspace } = await testServer({
    script: (request) => request.toolResults[0] ?? callTool('memory_write', JSON.parse(typed(request))),
  });
  const chat = await api.newChat();
  const write = async (input: object) => (await api.ask(chat, JSON.stringify(input))).text;

  expect(await write({})).toContain('Give a "text"');
  symlinkSync(join(outside, 'precious.txt'), join(workspace(), 'MEMORY.md'));
  for (const digit of '1234567') await write({ text: digit.repeat(2000) });

  expect(await write({ text: '8'.repeat(2000) })).toBe('Saved as entry 8.');
  expect(readFileSync(join(outside, 'precious.txt'), 'utf8')).toBe('untouched');
});

test('a script with Windows line ends fails with that as a cause', async () => {
  const files = {
    'agents/helper.book': 'Helper\nHARNESS command ./say.sh',
    'agents/say.sh': '#!/bin/sh\r\necho hi\r\n',
  };
  const { api } = await testServer({ files, maxAttempts: 1 });

  const { error } = await api.ended(await api.send(await api.newChat(), 'go'));
  expect(error.message).toContain('Windows line ends');
});

test('a turn ends though a handler of its end throws, and the fault is logged', async () => {
  const { api, core, logs } = await testServer();
  core.db.on(turnEnded, () => Promise.reject(new Error('A broken feature')));

  await api.ask(await api.newChat(), 'Hello');
  expect(logs).toContainEqual(expect.objectContaining({ text: expect.stringContaining('A broken feature') }));
});
