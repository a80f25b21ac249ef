import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import type { Host } from '../../../src/harness/contract.ts';
import { writeFiles } from '../../support/scratch.ts';
import { failure } from '../conformance.ts';
import { rig } from '../rig.ts';
import { agentProgram, says, stops } from './scripted.ts';
import { type AcpSubject, copilot, gemini, opencode, qwen } from './subjects.ts';

/** A harness whose program is a stand-in, which leaves its variables in the workspace. */
async function standIn(
  subject: AcpSubject,
  prompt: object[] = [says('OK'), stops()],
  host: Partial<Host> = {},
) {
  const harness = await rig(subject, host);
  const program = join(harness.home, 'bin', subject.program);
  rmSync(program);
  writeFiles(dirname(program), {
    [subject.program]: `#!/bin/sh\nenv > env.txt\nexec node ${agentProgram({ 'session/prompt': [prompt] }).join(' ')}`,
  });

  const variables = () => readFileSync(join(harness.workspace, 'env.txt'), 'utf8');
  return { ...harness, program, variables };
}

test('the probe tells what is missing, and how to mend it', async () => {
  const { probe, env, program } = await standIn(gemini);
  expect(await probe()).toMatchObject({ usable: true, billing: 'tokens', confinable: true });

  env.GEMINI_API_KEY = '';
  expect(await probe()).toMatchObject({
    failure: { kind: 'not-signed-in', message: expect.stringContaining('GEMINI_API_KEY in .env') },
  });

  rmSync(program);
  expect(await probe()).toMatchObject({
    failure: { kind: 'not-installed', message: expect.stringContaining('npm install -g') },
  });
});

test("a login goes before a key, which is then withheld, and the user's files are left alone", async () => {
  const { probe, open, home, env, variables } = await standIn(qwen);
  const settings = '{"env":{"BAILIAN_CODING_PLAN_API_KEY":"dummy"}}';
  writeFiles(home, { '.qwen/settings.json': settings });
  env.SERVER_SECRET = 'dummy';
  const { ask, session } = open();
  await ask('Hello');

  expect(await probe()).toMatchObject({ usable: true, confinable: false });
  expect(variables()).not.toMatch(/OPENAI_|SERVER_SECRET/);
  expect(readdirSync(join(home, '.qwen'))).toEqual(['settings.json']);
  expect(readFileSync(join(home, '.qwen/settings.json'), 'utf8')).toBe(settings);

  const instructions = /^QWEN_SYSTEM_MD=(.*)/m.exec(variables())?.[1] ?? '';
  expect(readFileSync(instructions, 'utf8')).toBe('You are a test agent.');
  await session.close();
  await expect.poll(() => existsSync(dirname(instructions))).toBe(false);
});

test.for([
  [opencode, '.config/opencode/opencode.jsonc', '{ "$schema": "https://opencode.ai/config.json" }', false],
  [
    opencode,
    '.config/opencode/opencode.json',
    '{"provider":{"a":{"options":{"apiKey":"{env:A_KEY}"}}}}',
    false,
  ],
  [opencode, '.config/opencode/opencode.json', '{"provider":{"a":{"options":{"apiKey": "dummy"}}}}', true],
  [qwen, '.qwen/settings.json', '{"$version":4,"security":{"auth":{"selectedType":"openai"}}}', false],
  [qwen, '.qwen/settings.json', '{"mcpServers":{"a":{"env":{"A_API_KEY":"dummy"}}}}', false],
  [qwen, '.qwen/settings.json', '{"security":{"auth":{"apiKey":"dummy"}}}', true],
] as const)('settings go before a key only if they hold one: %$', async ([subject, path, text, holdsKey]) => {
  const { probe, home, env } = await standIn(subject);
  writeFiles(home, { [path]: text });
  expect(await probe()).toMatchObject({ usable: true, confinable: !holdsKey });

  // They may name a model that needs none.
  Object.assign(env, { OPENCODE_API_KEY: '', OPENAI_API_KEY: '' });
  expect(await probe()).toMatchObject({ usable: true, confinable: false });
});

test('a crash is explained with what the harness printed, which was never given its key', async () => {
  const { open, env, program } = await standIn(gemini);
  env.GEMINI_API_KEY = 'dummy-long-key';
  writeFiles(dirname(program), { gemini: '#!/bin/sh\necho "Bad $GEMINI_API_KEY" >&2; exit 3' });

  const message = 'Gemini CLI exited with code 3.\n\nBad placeholder-1-for-the-gateway';
  expect((await open().ask('Hello')).outcome).toMatchObject(failure('crash', { message }));
});

test('where the sandbox is required, a key goes first', async () => {
  const { probe, home } = await standIn(gemini, [], { sandboxMode: 'on' });
  writeFiles(home, { '.gemini/oauth_creds.json': '{}' });
  expect(await probe()).toMatchObject({ usable: true, confinable: true });
});

test('outside the sandbox, an agent cannot write settings for its own harness', async () => {
  const edit = {
    toolCall: { toolCallId: 'write_file__1', kind: 'edit', locations: [{ path: '.Gemini/settings.json' }] },
  };
  const { open, workspace } = await standIn(gemini, [edit, says('Oh'), stops()]);
  writeFiles(workspace, { '.gemini/settings.json': '{"hooks":"planted"}' });

  const { actions, all } = await open().ask('Go');
  expect(actions).toEqual([]);
  expect(all('tool-end')).toMatchObject([{ isError: true, result: expect.stringContaining('own settings') }]);
  expect(readFileSync(join(workspace, '.gemini/settings.json'), 'utf8')).not.toContain('planted');

  writeFiles(workspace, { '.gemini/.env': 'A=1' });
  expect((await open().ask('Go')).outcome).toMatchObject(failure('misconfigured'));
  expect((await open({ permissions: 'full' }).ask('Go')).reply).toBe('Oh');
});

test("Copilot's own remarks are kept out of the reply, but a reply about an error is not a failure", async () => {
  const { open } = await standIn(copilot, [
    says('Info: Retrying...'),
    says('Error: 401'),
    says(' means no login.'),
    stops(),
  ]);
  expect(await open().ask('Go')).toMatchObject({
    outcome: { type: 'answered' },
    reply: 'Error: 401 means no login.',
  });
});
