import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { commandAction } from '../../src/harness/codex/action.ts';
import type { Host, SessionSpec } from '../../src/harness/contract.ts';
import { describeWith, testBinary } from '../support/needs.ts';
import { bubblewrap } from '../support/sandbox.ts';
import { writeFiles } from '../support/scratch.ts';
import { conformance, failure } from './conformance.ts';
import { rig } from './rig.ts';
import { codex, openaiError } from './subjects.ts';

conformance(codex);

const RESETS_AT_S = 2_100_000_000;

function dummyLogin(name: string) {
  const account = { chatgpt_plan_type: 'plus', chatgpt_account_id: 'account', chatgpt_user_id: 'user' };
  const claims = { email: 'a@example.com', exp: RESETS_AT_S, 'https://api.openai.com/auth': account };
  const token = `e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.${name}`;
  const tokens = { id_token: token, access_token: token, refresh_token: 'dummy', account_id: 'account' };
  return JSON.stringify({ auth_mode: 'chatgpt', tokens, last_refresh: new Date().toISOString() });
}

const routedTo = (url: string) => `
  chatgpt_base_url = "${url}/backend-api"
  model_provider = "mock"
  [model_providers.mock]
  name = "mock"
  base_url = "${url}/v1"
  requires_openai_auth = true`;

/** A user who is signed in to a ChatGPT plan, and also has a key. */
async function subscriber(options: Partial<Host> = {}) {
  const made = await rig(codex, options);
  const files = { 'auth.json': dummyLogin('everyday'), 'config.toml': routedTo(made.model.url) };
  writeFiles(join(made.home, '.codex'), files);

  function use(used_percent: number) {
    const window = {
      used_percent,
      limit_window_seconds: 18_000,
      reset_after_seconds: 60,
      reset_at: RESETS_AT_S,
    };
    made.model.pages['/backend-api/wham/usage'] = {
      plan_type: 'plus',
      rate_limit: { allowed: used_percent < 100, limit_reached: used_percent >= 100, primary_window: window },
      credits: { has_credits: true, unlimited: false, balance: '500' },
    };
  }
  use(10);
  made.model.pages['/backend-api/wham/accounts/check'] = {
    accounts: [
      { id: 'account', workspace_backend_origin: 'NO_CONSTRAINT', account_routing_override: 'NO_CONSTRAINT' },
    ],
  };
  return { ...made, files, use };
}

describeWith('Codex', testBinary('codex'), () => {
  test('says how to sign in', async () => {
    const { home, probe } = await rig({ ...codex, environment: () => ({}) });
    writeFiles(home, { '.codex/config.toml': '' });

    expect(await probe()).toMatchObject({
      failure: { kind: 'not-signed-in', message: expect.stringContaining('retinue connect openai-codex') },
    });
  });

  test("prefers the user's login to a key, and changes neither it nor their configuration", async () => {
    const { model, home, files, probe, open } = await subscriber();
    expect(await probe()).toMatchObject({ billing: 'subscription', confinable: false });

    expect((await open().ask('Hello.')).outcome).toEqual({ type: 'answered' });
    expect(model.requests[0]?.headers.authorization).toMatch(/\.everyday$/);
    for (const [name, content] of Object.entries(files)) {
      expect(readFileSync(join(home, '.codex', name), 'utf8')).toBe(content);
    }
  });

  test("reports its plan's windows before it calls the model, which may then be refused", async () => {
    const { model, use, open } = await subscriber();
    const stop = new AbortController();
    const mayCallModel = async () => {
      stop.abort();
      return false;
    };
    use(85);

    const { outcome, all } = await open().ask('Hello.', { mayCallModel, signal: stop.signal });
    expect(all('window')).toMatchObject([{ name: 'primary', usedPercent: 85, resetsAt: RESETS_AT_S * 1000 }]);
    expect(outcome).toEqual({ type: 'aborted' });
    expect(model.requests).toEqual([]);
  });

  test("takes the model and provider of the user's configuration, and hides its key from commands", async () => {
    const { model, home, open } = await rig({
      ...codex,
      model: undefined,
      environment: () => ({ MY_KEY: 'dummy-own' }),
    });
    const config = routedTo(model.url).replace('requires_openai_auth = true', 'env_key = "MY_KEY"');
    writeFiles(home, { '.codex/config.toml': `model = "gpt-5.5"${config}` });

    model.will(codex.shell('echo "[$MY_KEY] [$RETINUE_TURN_TOKEN]"'), 'OK');
    await open().ask('Hello.');
    expect(model.requests[0]?.headers.authorization).toBe('Bearer dummy-own');
    expect(model.heard).toContain('"model":"gpt-5.5"');
    expect(model.heard).toContain('[] [turn-token-for-tests]');
  });

  test("asks about what its default model's scripts run, and gives that model no agents of its own", async () => {
    const { model, notes, open } = await rig({ ...codex, model: undefined });
    const script =
      'await tools.exec_command({ cmd: "touch x" }); await tools.mcp__retinue__note_down({ note: "a" });';
    model.will({ namespace: 'functions', tool: 'exec', input: script }, 'Done.');

    expect(await open().ask('Go.')).toMatchObject({ reply: 'Done.', actions: [{ command: 'touch x' }] });
    expect(notes).toEqual([{ note: 'a' }]);
    expect(model.heard).not.toContain('spawn_agent');
  });

  describeWith('with a login of its own', bubblewrap, () => {
    test('uses it in the sandbox', async () => {
      const { model, host, probe, open } = await subscriber();
      writeFiles(host.loginsDir, {
        'openai-codex/auth.json': dummyLogin('dedicated'),
        'openai-codex.home/config.toml': routedTo(model.url),
      });

      expect(await probe()).toMatchObject({ billing: 'subscription', confinable: true });
      await open({ isConfined: true }).ask('Hi.');
      expect(model.requests[0]?.headers.authorization).toMatch(/\.dedicated$/);
    });
  });

  const held = failure('usage-limit', {
    retryAt: RESETS_AT_S * 1000,
    message: expect.stringContaining('--allow-credits'),
  });

  test('is held, with no call of the model, once its plan is used up', async () => {
    const { model, use, open } = await subscriber();
    const { ask } = open();
    await ask('One.');

    use(100);
    expect((await ask('Two.')).outcome).toMatchObject(held);
    expect(model.requests).toHaveLength(1);

    use(0);
    expect((await ask('Three.')).outcome).toEqual({ type: 'answered' });
  });

  test('keeps the answer that used up its plan, but stops a turn that would go on', async () => {
    const { model, open } = await subscriber();
    const { ask } = open();
    Object.assign(model.headers, codex.usageLimit(RESETS_AT_S * 1000).headers);
    expect(await ask('One.')).toMatchObject({ outcome: { type: 'answered' }, reply: 'OK' });

    model.will(codex.shell('touch x'));
    expect((await ask('Two.')).outcome).toMatchObject(held);
  });

  test('reports a message that is too long for it as an overflow', async () => {
    const { open } = await rig(codex);

    expect((await open().ask('long '.repeat(2 ** 18))).outcome).toMatchObject(failure('context-overflow'));
  });

  test('thinks as hard as the model can when asked for more', async () => {
    const { model, open } = await rig(codex);
    const { all } = await open({ thinking: 'max' }).ask('Hello.');

    expect(all('warning')).toMatchObject([{ message: expect.stringContaining('"xhigh" is used') }]);
    expect(JSON.parse(model.heard).reasoning.effort).toBe('xhigh');
  });

  test('draws on credits where that is allowed', async () => {
    const { use, open } = await subscriber({ allowCredits: true });
    use(100);

    expect((await open().ask('Hello.')).outcome).toEqual({ type: 'answered' });
  });

  test.each([
    ['rate-limit', openaiError(429, 'rate_limit_exceeded')],
    ['usage-limit', openaiError(429, 'insufficient_quota')],
    ['context-overflow', openaiError(400, 'context_length_exceeded')],
    ['misconfigured', openaiError(404, 'model_not_found')],
  ])('reports %s, and not as a reply', async (kind, answer) => {
    const { model, open } = await rig(codex);
    model.will(answer);

    expect(await open().ask('Hello.')).toMatchObject({ outcome: failure(kind), reply: '' });
  });
});

describe('a command that Codex asks about', () => {
  const spec = { workspace: '/w', confinement: null } as SessionSpec;
  const asked = (script: string, more = {}) =>
    commandAction({ kind: 'command', command: `/bin/bash -c "${script}"`, cwd: '/w', ...more }, spec);

  test.each([
    ["sed -n '1,80p' 'my notes.md'", ['/w', '/w/my notes.md']],
    ['cat -n a /etc/hosts', ['/w', '/w/a', '/etc/hosts']],
    ['ls -la', ['/w']],
    ['tail -n 20 log', ['/w', '/w/log']],
  ])('counts as reading if it is %s', (script, paths) => {
    expect(asked(script)).toMatchObject({ kind: 'read', paths });
  });

  test.each([
    ...[
      'cat a > b',
      'cat a; rm b',
      'cat a\nrm b',
      'cat ~/.ssh/key',
      'cat link/../x',
      'cat *',
      'catalog',
      'lsof a',
    ],
    ...["sed -n '1p' -i a", "sed -n '1p;w b' a", 'rg --pre sh x', 'tail -f a', "cat '-'"],
  ])('stays a command if it is %j', (script) => {
    expect(asked(script)).toMatchObject({ kind: 'command', command: script });
  });

  test('shows a shell or a folder that is out of the ordinary', () => {
    const command = "/w/bin/bash -c 'npm test'";
    expect(asked('', { command })).toMatchObject({ command });
    expect(asked('npm test', { cwd: '/else' })).toMatchObject({ command: "cd '/else' && npm test" });
  });
});
