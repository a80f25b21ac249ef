import type { Failure } from './contract.ts';

// Vendors report these under a status that says something else, most often 400. Only their words tell them apart.

type Verdict = Omit<Failure, 'message'>;

const NEEDS_CREDIT = /out of extra usage|third-party apps now draw from/i;
const NEEDS_ITS_OWNER =
  /updated our consumer terms|organi[sz]ation has been disabled|account_deactivated|no longer supported for Gemini Code Assist/i;
/** Google's "limit: 0" comes with a time to retry, and never resets. */
const NOT_IN_PLAN = /not supported when using Codex with a ChatGPT account|limit: 0, model:/i;
const OF_ONE_MODEL =
  /on this model|limit: \d+, model:|PerModel|quota metric 'Gemini|rate limit reached for /i;

export const NOT_IN_PLAN_REMEDY =
  "The account's plan does not include this model. Name another in the book's MODEL line, or change the plan.";

export const ACCOUNT_REMEDY =
  'Settle this with the vendor. Waiting turns then go on by themselves, or at once after "retinue resume --holds".';

/** Trouble that no retry mends, and that is no fault of the turn. */
export function accountTroubleOf(text: string, retryAt?: number): Verdict | undefined {
  if (NOT_IN_PLAN.test(text)) return { kind: 'misconfigured', isOfModel: true };
  if (NEEDS_ITS_OWNER.test(text)) return { kind: 'not-signed-in' };
  return NEEDS_CREDIT.test(text) ? { kind: 'usage-limit', retryAt } : undefined;
}

export function usageLimitOf(text: string, retryAt: number | undefined): Verdict {
  return { kind: 'usage-limit', retryAt, ...(OF_ONE_MODEL.test(text) && { isOfModel: true }) };
}
