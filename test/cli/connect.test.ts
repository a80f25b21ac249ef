import { spawnSync } from 'node:child_process';
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { Dialogue } from '../../src/cli/connect/dialogue.ts';
import { connect } from '../../src/cli/connect/guide.ts';
import { runConnect } from '../../src/cli/connect/run.ts';
import type { Connectable } from '../../src/harness/connect/offers.ts';
import { saveVariables } from '../../src/ops/connect/env-edit.ts';
import type { Launch } from '../../src/process/child.ts';
import { resolveConfig } from '../../src/server/config.ts';
import { Variables } from '../../src/server/env-file.ts';
import { runCli } from '../support/cli.ts';
import { describeWith, testBinary } from '../support/needs.ts';
import { bareEnvironment, scratch, writeFiles } from '../support/scratch.ts';
import { testServer } from '../support/server.ts';

interface Visit {
  dir?: string;
  env?: Record<string, string>;
  name?: Connectable;
  /** For a choice, some of its label. One that is refused is followed by the next. */
  answers: string[];
  handOver?(launch: Launch): boolean;
}

async function visit({ dir = scratch(), env = bareEnvironment(), name, answers, handOver }: Visit) {
  const heard: string[] = [];
  const dialogue: Dialogue = {
    async choose(message, choices) {
      const wanted = answers.shift();
      const choice = choices.find(({ label }) => wanted && label.includes(wanted));
      if (!choice) throw new Error(`No "${wanted}" for "${message}"`);
      return choice.value;
    },
    async ask(question) {
      const answer = answers.shift();
      if (answer === undefined) throw new Error(`No answer for "${question.message}"`);
      const objection = question.check(answer);
      if (!objection) return answer;

      heard.push(objection);
      return dialogue.ask(question);
    },
    tell: (message) => void heard.push(message),
    handOver: async (launch) => handOver?.(launch) ?? false,
  };

  await connect({ config: resolveConfig({ dir, options: {}, env }), dialogue, ownEnv: env }, name);
  return { dir, heard: heard.join('\n') };
}

const variablesOf = (dir: string) => new Variables(join(dir, '.env'), {}).current();

test('with no terminal, connect prints the steps, and corrects a mistyped name', async () => {
  const dir = scratch();

  expect(await runCli(['connect', 'codex'], { dir })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/npm install -g @openai\/codex.*OPENAI_API_KEY=/s),
  });
  expect(await runCli(['connect', 'cluade-code'], { dir })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean claude-code?'),
  });
  expect(readdirSync(dir)).toEqual([]);
});

test('a key is checked, and saved in a private .env that git ignores', async () => {
  const { dir, heard } = await visit({
    answers: ['A model API', 'Anthropic', 'ANTHROPIC_API_KEY=x', 'two words', 'dummy'],
  });

  expect(heard).toMatch(/Leave out.*only the value.*is connected.*billed by the token.*run no commands/s);
  expect(variablesOf(dir)).toEqual({ ANTHROPIC_API_KEY: 'dummy' });
  expect(statSync(join(dir, '.env')).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(dir, '.gitignore'), 'utf8')).toContain('.env');
});

test("a local server is not sent another provider's key", async () => {
  const dir = scratch({ '.env': 'OPENAI_API_KEY=dummy-paid\n' });
  await visit({ dir, name: 'api', answers: ['Ollama', 'localhost:1', 'http://127.0.0.1:1/v1', 'llama', ''] });

  expect(variablesOf(dir)).toEqual({ OPENAI_BASE_URL: 'http://127.0.0.1:1/v1', OPENAI_MODEL: 'llama' });
  expect(readFileSync(join(dir, '.env'), 'utf8')).toContain('# OPENAI_API_KEY=dummy-paid');
});

test('a .env that others could read is made private before it gets a key', async () => {
  const dir = scratch({ '.env': '# Mine\n' });
  chmodSync(join(dir, '.env'), 0o644);
  await visit({ dir, name: 'api', answers: ['Anthropic', 'dummy'] });

  expect(statSync(join(dir, '.env')).mode & 0o777).toBe(0o600);
});

test.for(['OPENAI_API_KEY=dummy-paid\n', 'OPENAI_BASE_URL=http://127.0.0.1:1/v1\n'])(
  'a key is not called connected while %j would go on answering',
  async (text) => {
    const dir = scratch({ '.env': text });

    await expect(visit({ dir, name: 'api', answers: ['Anthropic', 'dummy'] })).rejects.toThrow(
      'begin with OPENAI_ go before this key',
    );
    expect(readFileSync(join(dir, '.env'), 'utf8')).toBe(text);
  },
);

test('connect asks whether the channel or the MCP server of the same name is meant', async () => {
  const dir = scratch({ 'agents/a.book': 'Helper\nUSE MCP http://127.0.0.1:1/mcp name=slack' });
  const asked: string[] = [];
  const dialogue: Dialogue = {
    async choose(message, choices) {
      asked.push(message);
      return choices[0]?.value as never;
    },
    ask: ({ message }) => Promise.reject(new Error(message)),
    tell() {},
    handOver: async () => false,
  };

  await expect(runConnect({ dir, again: false, dialogue, ownEnv: {} }, 'slack')).rejects.toThrow(/token/i);
  expect(asked).toEqual([
    expect.stringContaining('Which do you mean'),
    expect.stringContaining('Which agent'),
  ]);
});

test('a harness that is not installed is refused with the command that installs it', async () => {
  await expect(visit({ name: 'claude-code', answers: [] })).rejects.toThrow(
    'npm install -g @anthropic-ai/claude-code',
  );
});

test('a running server takes up its held turn as soon as there is a key', async () => {
  const refusal = { status: 401, body: { error: { message: 'Bad key.' } } };
  const server = await testServer({ script: () => refusal });
  const turn = await server.api.send(await server.api.newChat(), 'Hello.');
  await expect.poll(async () => (await server.api.get('server')).holds).toHaveLength(1);

  server.model.script = () => 'Hello again.';
  await visit({ dir: server.dir, name: 'api', answers: ['OpenAI', 'dummy-new'] });
  expect(await server.api.ended(turn)).toMatchObject({ state: 'answered' });
});

function withProgram(program: string) {
  const env = bareEnvironment({ RETINUE_SANDBOX: 'off' });
  symlinkSync(testBinary(program).path, join(env.PATH, program));
  return env;
}

describeWith('a login for Codex', testBinary('codex'), () => {
  test("is made by Codex itself, away from the user's own, and is kept when a later one fails", async () => {
    const env = withProgram('codex');
    // The browser's part cannot be played, so the same program signs in with a key instead.
    const handOver = ({ command, args, env: given }: Launch) =>
      spawnSync(command, [...args, '--with-api-key'], { env: given, input: 'dummy' }).status === 0;

    const { dir, heard } = await visit({ env, name: 'openai-codex', answers: ['ChatGPT'], handOver });
    expect(heard).toMatch(/Codex is connected.*The sandbox is off/);
    expect(readdirSync(env.HOME)).not.toContain('.codex');

    await expect(visit({ dir, env, name: 'openai-codex', answers: ['ChatGPT'] })).rejects.toThrow(
      'did not finish',
    );
    expect(readdirSync(join(dir, '.retinue/logins/openai-codex'))).toEqual(['auth.json']);
  });
});

describeWith('another harness than the default', testBinary('claude'), () => {
  test('can be made the default', async () => {
    const env = { ...withProgram('claude'), CLAUDE_CODE_OAUTH_TOKEN: 'dummy' };
    const { dir } = await visit({ env, name: 'api', answers: ['OpenAI', 'dummy', 'api'] });

    expect(variablesOf(dir)).toEqual({ OPENAI_API_KEY: 'dummy', RETINUE_HARNESS: 'api' });
  });
});

describe('saving into .env', () => {
  test.each([
    ['no last line end', 'A=1\nKEY=old', 'A=1\n# KEY=old\nKEY=new\n'],
    [
      'Windows line ends',
      '# Mine\r\nexport KEY = old\r\nA=1\r\n',
      '# Mine\r\n# export KEY = old\r\nA=1\r\nKEY=new\r\n',
    ],
    ['a longer name', 'KEY_TWO=1\n', 'KEY_TWO=1\nKEY=new\n'],
    ['the name inside a quoted value', 'A="one\nKEY=two"\n', 'A="one\nKEY=two"\nKEY=new\n'],
    ['UTF-16, as PowerShell writes it', Buffer.from('\uFEFFA=é\n', 'utf16le'), 'A=é\nKEY=new\n'],
  ])('keeps the rest of a file with %s', (_what, before, after) => {
    const path = join(scratch({ '.env': before }), '.env');
    saveVariables(path, { KEY: 'new' });

    expect(readFileSync(path, 'utf8')).toBe(after);
  });

  test('writes through a link, and keeps a value with a # whole', () => {
    const dir = scratch({ 'shared.env': 'A=1\n' });
    symlinkSync('shared.env', join(dir, '.env'));
    saveVariables(join(dir, '.env'), { KEY: 'a#b$c' });

    expect(lstatSync(join(dir, '.env')).isSymbolicLink()).toBe(true);
    expect(variablesOf(dir)).toEqual({ A: '1', KEY: 'a#b$c' });
  });

  test('leaves alone a file that it cannot read as text', () => {
    const dir = scratch();
    const bytes = Buffer.from('A=caf\xE9\n', 'latin1');
    writeFiles(dir, { '.env': bytes });

    expect(() => saveVariables(join(dir, '.env'), { KEY: 'new' })).toThrow(/UTF-8.*Set KEY yourself/);
    expect(readFileSync(join(dir, '.env'))).toEqual(bytes);
  });
});
