import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DAY_MS } from '../../src/base/clock.ts';
import { classifyModelError } from '../../src/harness/model-error.ts';
import { describeWith, testBinary } from '../support/needs.ts';
import { writeFiles } from '../support/scratch.ts';
import { gemini } from './acp/subjects.ts';
import { failure } from './conformance.ts';
import { rig } from './rig.ts';
import { anthropicError, claude, codex } from './subjects.ts';

describeWith('Claude Code', testBinary('claude'), () => {
  test.each([
    ['seven_day_opus', true],
    ['seven_day', false],
  ])("tells whether the limit %s is one model's", async (window, isOfModel) => {
    const { model, open } = await rig({ ...claude, model: 'opus' });
    const refusal = claude.usageLimit(Math.ceil((Date.now() + 5 * DAY_MS) / 1000) * 1000);
    const headers = { ...refusal.headers, 'anthropic-ratelimit-unified-representative-claim': window };
    model.will({ ...refusal, headers });

    expect(await open().ask('Hello.')).toMatchObject({ outcome: failure('usage-limit', { isOfModel }) });
  });

  test.each([
    ['usage-limit', "You're out of extra usage. Add more at claude.ai/settings/usage and keep going."],
    ['usage-limit', 'Third-party apps now draw from your extra usage, not your plan limits.'],
    [
      'not-signed-in',
      "We've updated our Consumer Terms and Privacy Policy. You'll need to accept them in claude.ai with the email in /status to continue.",
    ],
    ['not-signed-in', 'This organization has been disabled.'],
  ] as const)('takes a 400 for %s: %s', async (kind, words) => {
    const { model, open } = await rig(claude);
    model.will(anthropicError(400, 'invalid_request_error', words));

    const message = expect.stringContaining('Settle this with the vendor.');
    expect(await open().ask('Hello.')).toMatchObject({ outcome: failure(kind, { message }) });
  });
});

describeWith('Codex', testBinary('codex'), () => {
  const words = "The 'gpt-5.5' model is not supported when using Codex with a ChatGPT account.";

  test.each([
    { detail: words },
    { type: 'error', status: 400, error: { type: 'invalid_request_error', message: words } },
  ])('says in plain words that the plan lacks the model (%#)', async (body) => {
    const { model, open } = await rig(codex);
    model.will({ status: 400, body });

    const message = expect.stringContaining(`Codex: ${words}\n\nThe account's plan`);
    expect(await open().ask('Hello.')).toMatchObject({
      outcome: failure('misconfigured', { isOfModel: true, message }),
    });
  });
});

describeWith('Gemini', testBinary('gemini'), () => {
  test('answers with a key although a login is left over', async () => {
    const { home, probe, open } = await rig(gemini);
    writeFiles(join(home, '.gemini'), {
      'oauth_creds.json': '{}',
      'settings.json': JSON.stringify({ security: { auth: { selectedType: 'oauth-personal' } } }),
    });

    expect(await probe()).toMatchObject({ billing: 'tokens', confinable: true });
    expect(await open().ask('Hello.')).toMatchObject({ reply: 'OK' });
  });

  test.each([
    ['usage-limit', 'You have exhausted your daily quota on this model.'],
    [
      'misconfigured',
      'You exceeded your current quota, please check your plan and billing details.\n* Quota exceeded for metric: generativelanguage.googleapis.com/generate_content_free_tier_requests, limit: 0, model: gemini-2.5-pro\nPlease retry in 1.3s.',
    ],
  ] as const)("takes a quota for one model's, as %s", async (kind, message) => {
    const { model, open } = await rig(gemini);
    model.will({ status: 429, body: { error: { code: 429, status: 'RESOURCE_EXHAUSTED', message } } });

    expect(await open().ask('Hello.')).toMatchObject({ outcome: failure(kind, { isOfModel: true }) });
  });
});

test("Google's refusal of a personal login is a missing sign-in", () => {
  const text = 'This client is no longer supported for Gemini Code Assist for individuals.';
  expect(classifyModelError({ text }, 0)).toEqual({ kind: 'not-signed-in' });
});
