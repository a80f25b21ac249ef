import * as z from 'zod';
import { SECOND_MS } from '../../base/clock.ts';
import { ACCOUNT_REMEDY, accountTroubleOf, NOT_IN_PLAN_REMEDY } from '../account-trouble.ts';
import { type Failure, failed, type Outcome, type UsageWindow } from '../contract.ts';
import { breakdownOf } from '../model-error.ts';
import type { Limits, TurnError } from './protocol.ts';
import { CODEX } from './sign-in.ts';

const KINDS: Record<string, Failure['kind']> = {
  unauthorized: 'not-signed-in',
  401: 'not-signed-in',
  usageLimitExceeded: 'usage-limit',
  apiKeySpendLimitExceeded: 'usage-limit',
  projectSpendLimitExceeded: 'usage-limit',
  organizationSpendLimitExceeded: 'usage-limit',
  rateLimitExceeded: 'rate-limit',
  serverOverloaded: 'rate-limit',
  429: 'rate-limit',
  contextWindowExceeded: 'context-overflow',
  413: 'context-overflow',
  modelNotFound: 'misconfigured',
  badRequest: 'misconfigured',
  404: 'misconfigured',
  cyberPolicy: 'refusal',
  bioPolicy: 'refusal',
  misalignmentPolicyViolation: 'refusal',
};

const REMEDIES: Partial<Record<Failure['kind'], string>> = {
  'not-signed-in': CODEX.signInRemedy,
  misconfigured: 'Check the MODEL and THINKING lines, or --model.',
};

/** A plan's allowance that is used up. */
export interface Exhaustion {
  resetsAt: number | undefined;
}

const ErrorBody = z.union([
  z.object({ error: z.object({ message: z.string() }) }).transform(({ error }) => error.message),
  z.object({ detail: z.string() }).transform(({ detail }) => detail),
]);

/** Of a 400, Codex passes on the body as it came. */
function wordsOf(said: string): string {
  try {
    return ErrorBody.parse(JSON.parse(said));
  } catch {
    return said;
  }
}

export function outcomeOf(
  { message: said, codexErrorInfo: info }: TurnError,
  exhaustion?: Exhaustion,
): Outcome {
  const message = wordsOf(said);
  const trouble = accountTroubleOf(said);
  if (trouble) {
    const remedy = trouble.isOfModel ? NOT_IN_PLAN_REMEDY : ACCOUNT_REMEDY;
    return { type: 'failed', failure: { ...trouble, message: `Codex: ${message}\n\n${remedy}` } };
  }

  const cause = typeof info === 'string' ? info : Object.values(info ?? {})[0]?.httpStatusCode;
  const kind = KINDS[cause ?? ''] ?? breakdownOf({ text: message, status: Number(cause) });
  const remedy = REMEDIES[kind];
  const retryAt = kind === 'usage-limit' ? exhaustion?.resetsAt : undefined;
  return failed(kind, remedy ? `Codex: ${message}\n\n${remedy}` : `Codex: ${message}`, retryAt);
}

/** For a call that Codex turned down before any turn began. */
export function outcomeOfRefusal(message: string): Outcome {
  return /exceeds the maximum length/i.test(message)
    ? failed('context-overflow', `Codex: ${message} Send less at once, or attach it as a file.`)
    : failed('crash', `Codex: ${message}\n\nCheck it with "retinue doctor".`);
}

export function exhaustionOf({ ordinaryUsageAllowed, rateLimits }: Limits): Exhaustion | undefined {
  const full = [rateLimits.primary, rateLimits.secondary].filter(
    (window) => window && window.usedPercent >= 100,
  );
  if (ordinaryUsageAllowed !== false && full.length === 0) return undefined;

  // With both the hours and the week used up, the later reset is the one that helps.
  const resetsAt = Math.max(0, ...full.map((window) => window?.resetsAt ?? 0));
  return { resetsAt: resetsAt * SECOND_MS || undefined };
}

export function windowsOf({ rateLimits }: Limits): UsageWindow[] {
  return (['primary', 'secondary'] as const).flatMap((name) => {
    const { usedPercent = 0, resetsAt } = rateLimits[name] ?? {};
    return resetsAt ? { name, usedPercent, resetsAt: resetsAt * SECOND_MS } : [];
  });
}

export function creditsRefused({ resetsAt }: Exhaustion): Outcome {
  const cause = 'The ChatGPT plan has reached its Codex limit, and going on would spend credits.';
  return failed(
    'usage-limit',
    `${cause} Wait for the reset, or start Retinue with --allow-credits.`,
    resetsAt,
  );
}
