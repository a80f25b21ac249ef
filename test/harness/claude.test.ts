import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DAY_MS } from '../../src/base/clock.ts';
import { Harnesses } from '../../src/harness/harnesses.ts';
import { describeWith, testBinary } from '../support/needs.ts';
import { bubblewrap } from '../support/sandbox.ts';
import { writeFiles } from '../support/scratch.ts';
import { conformance, failure } from './conformance.ts';
import { rig } from './rig.ts';
import { anthropicError, claude } from './subjects.ts';

conformance(claude);

const withKey = {
  ...claude,
  environment: (url: string) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'dummy-key' }),
};

const dummyLogin = (accessToken: string) => ({
  '.credentials.json': JSON.stringify({
    claudeAiOauth: {
      accessToken,
      expiresAt: Date.now() + 300 * DAY_MS,
      scopes: ['user:inference'],
      subscriptionType: 'max',
    },
  }),
});

describeWith('Claude Code', testBinary('claude'), () => {
  test('says how to sign in, and takes a key as soon as there is one', async () => {
    const { env, probe } = await rig({ ...claude, environment: () => ({}) });
    expect(await probe()).toMatchObject({
      failure: { kind: 'not-signed-in', message: expect.stringContaining('retinue connect claude-code') },
    });

    env.ANTHROPIC_API_KEY = 'dummy';
    expect(await probe()).toMatchObject({
      billing: 'tokens',
      confinable: true,
      version: expect.stringMatching(/^\d/),
    });
  });

  test("prefers the user's login to a key, except where it must be confined", async () => {
    const { model, host, home, probe, open } = await rig(withKey);
    writeFiles(join(home, '.claude'), dummyLogin('dummy-everyday'));

    expect(await probe()).toMatchObject({ billing: 'subscription', confinable: false });
    await open().ask('Hello.');
    expect(model.requests[0]?.headers).toMatchObject({ authorization: 'Bearer dummy-everyday' });
    expect(model.requests[0]?.headers['x-api-key']).toBeUndefined();

    host.sandboxMode = 'on';
    expect(await probe()).toMatchObject({ billing: 'tokens', confinable: true });
  });

  test('says of a refused login that a key would not help', async () => {
    const { model, home, probe, open } = await rig(withKey);
    model.will(claude.unauthorized);
    const refused = (message: unknown) => ({ outcome: failure('not-signed-in', { message }) });
    expect(await open().ask('Hello.')).toMatchObject(
      refused(expect.not.stringContaining('goes before a key')),
    );

    writeFiles(join(home, '.claude'), dummyLogin('dummy-everyday'));
    await probe();
    expect(await open().ask('Hello.', { conversationId: null })).toMatchObject(
      refused(expect.stringContaining('goes before a key')),
    );
  });

  test('does not go over to a key because the check of its login died', async () => {
    const { env, host, probe } = await rig(withKey);
    const bin = env.PATH ?? '';
    rmSync(join(bin, 'claude'));
    writeFiles(bin, { claude: '#!/bin/sh\n[ "$1" = --version ] || kill -KILL $$\n' });

    expect(await probe()).toMatchObject({
      failure: { message: expect.stringContaining('claude auth status') },
    });
    const harnesses = new Harnesses(host, { harness: null, model: null, isForced: false }, () => []);
    expect(await harnesses.detect()).toMatchObject({ name: 'claude-code' });
  });

  test.for(['a key', 'a login of its own', 'the everyday login'])(
    'outside the sandbox, with %s, keeps its conversations where their owner clears them',
    async (signIn) => {
      const { model, host, home, stateDir, open } = await rig(withKey);
      const isEveryday = signIn === 'the everyday login';
      const loginDir = isEveryday ? join(home, '.claude') : join(host.loginsDir, 'claude-code');
      if (signIn !== 'a key') writeFiles(loginDir, dummyLogin('dummy-login'));

      for (const text of ['Remember the zebra.', 'Go on.']) {
        const { ask, session } = open();
        expect((await ask(text)).outcome).toEqual({ type: 'answered' });
        await session.close();
      }
      expect(model.requests[1]?.body).toContain('zebra');
      expect(model.requests[1]?.headers.authorization).toBe(
        signIn === 'a key' ? undefined : 'Bearer dummy-login',
      );

      const holdsAny = (dir: string) => existsSync(join(dir, 'projects'));
      expect([holdsAny(join(home, '.claude')), holdsAny(`${stateDir}.claude`)]).toEqual([
        isEveryday,
        !isEveryday,
      ]);
    },
  );

  describeWith('with a login of its own', bubblewrap, () => {
    test('uses it in the sandbox', async () => {
      const { model, host, home, probe, open } = await rig(withKey);
      writeFiles(join(home, '.claude'), dummyLogin('dummy-everyday'));
      writeFiles(join(host.loginsDir, 'claude-code'), dummyLogin('dummy-dedicated'));

      expect(await probe()).toMatchObject({ billing: 'subscription', confinable: true });
      await open({ isConfined: true }).ask('Hi.');
      expect(model.requests[0]?.headers).toMatchObject({ authorization: 'Bearer dummy-dedicated' });
    });
  });

  test('reads in the workspace unasked, and asks about any path that leads out', async () => {
    const { model, projectDir, workspace, open } = await rig(claude);
    writeFiles(projectDir, { '.env': 'DUMMY-SECRET' });
    writeFiles(workspace, { 'mine.txt': 'My own words.' });
    symlinkSync(join(projectDir, '.env'), join(workspace, 'link'));

    const read = (path: string) => ({ tool: 'Read', input: { file_path: join(workspace, path) } });
    const search = { tool: 'Grep', input: { pattern: 'DUMMY', path: projectDir, output_mode: 'content' } };
    const list = { tool: 'Glob', input: { pattern: `${projectDir}/.e*` } };
    model.will(read('mine.txt'), read('../../../.env'), read('link'), search, list, 'OK');
    const { actions, all } = await open().ask('Read.', {
      approve: async () => ({ allowed: false, reason: 'No.' }),
    });

    expect(all('tool-input')).toHaveLength(5);
    expect(actions.map((action) => action.kind === 'read' && action.paths)).toEqual([
      [join(projectDir, '.env')],
      [join(workspace, 'link')],
      [projectDir],
      [join(projectDir, '.e*')],
    ]);
    expect(model.heard).toContain('My own words.');
    expect(model.heard).not.toContain('DUMMY-SECRET');
  });

  test("gives each warm turn its own cost, and keeps a subagent's words out of the reply", async () => {
    const { model, open } = await rig(claude);
    const { ask } = open();
    const cost = (await ask('One.')).spent.costUsd;
    expect(cost).toBeGreaterThan(0);

    const delegate = {
      tool: 'Agent',
      input: { description: 'Look', prompt: 'Look.', subagent_type: 'general-purpose' },
    };
    model.will(delegate, claude.shell('touch x'), 'Said by the subagent.', 'Said by the agent.');
    const { reply, actions, spent } = await ask('Two.');
    expect([reply, actions]).toMatchObject(['Said by the agent.', [{ command: 'touch x' }]]);
    expect(spent.costUsd).toBeCloseTo(4 * cost, 8);
  });

  describe('past the limit of a subscription that has extra usage', () => {
    const resetsAt = Math.ceil(Date.now() / 1000) * 1000 + DAY_MS;
    const headers = {
      ...claude.usageLimit(resetsAt).headers,
      'anthropic-ratelimit-unified-overage-status': 'allowed',
    };

    test.each([
      ['its only call', ['OK']],
      ['the first of several calls', [claude.shell('touch x'), 'OK']],
    ])('is held at %s', async (_, answers) => {
      const { model, open } = await rig(claude);
      Object.assign(model.headers, headers);
      model.will(...answers);

      const message = expect.stringContaining('--allow-credits');
      expect((await open().ask('Hi.')).outcome).toMatchObject(
        failure('usage-limit', { retryAt: resetsAt, message }),
      );
      expect(model.requests).toHaveLength(1);
    });

    test('goes on where credits are allowed', async () => {
      const { model, host, open } = await rig(claude);
      Object.assign(model.headers, headers);
      host.allowCredits = true;

      expect((await open().ask('Hi.')).outcome).toEqual({ type: 'answered' });
    });
  });

  test.each([
    ['rate-limit', anthropicError(429, 'rate_limit_error', 'Slow down.')],
    [
      'usage-limit',
      anthropicError(400, 'invalid_request_error', 'Your credit balance is too low to access the API.'),
    ],
    [
      'context-overflow',
      anthropicError(400, 'invalid_request_error', 'prompt is too long: 9 tokens > 8 maximum'),
    ],
    ['misconfigured', anthropicError(404, 'not_found_error', 'model: nonesuch')],
    ['refusal', { text: '', stopReason: 'refusal' }],
  ])('reports %s, and not as a reply', async (kind, answer) => {
    const { model, open } = await rig(withKey);
    model.will(answer);

    expect(await open().ask('Hello.')).toMatchObject({ outcome: failure(kind), reply: '' });
  });
});
