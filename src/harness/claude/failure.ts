import { ACCOUNT_REMEDY, accountTroubleOf } from '../account-trouble.ts';
import { failed, type Outcome } from '../contract.ts';
import { outcomeOfEnding } from '../ending.ts';
import { breakdownOf } from '../model-error.ts';
import type { Result } from './protocol.ts';
import { CLAUDE } from './sign-in.ts';

/** What a turn's earlier messages said of a failure. The result itself says little. */
export interface Omens {
  codes: string[];
  /** Set once a subscription's limit is reached. */
  limit?: Limit;
}

interface Limit {
  resetsAt?: number;
  window: string;
  /** The request was not refused, but is billed as extra usage. */
  isUsingOverage: boolean;
}

/** A subscription's limits are named like `five_hour` and `seven_day`, or `seven_day_opus` if they are one model's. */
const MODEL_WINDOW = /^seven_day_(?!oauth_apps|cowork)/;

export function outcomeOf(result: Result, { codes, limit }: Omens): Outcome {
  const said = result.result || result.errors.join('\n');
  const message = `Claude Code: ${said || 'the turn failed, with no reason given.'}`;
  const status = result.api_error_status;
  const has = (...wanted: string[]): boolean => wanted.some((code) => codes.includes(code));

  if (result.stop_reason === 'refusal') return failed('refusal', message);
  if (!result.is_error) return outcomeOfEnding(result.stop_reason, said !== '');

  if (/No conversation found|not a (valid )?UUID|--resume|--allow-account-switch/i.test(said)) {
    return failed('conversation-lost', message);
  }
  const trouble = status === 400 || status === 403 ? accountTroubleOf(said) : undefined;
  if (trouble) return { type: 'failed', failure: { ...trouble, message: `${message}\n\n${ACCOUNT_REMEDY}` } };

  if (status === 401 || has('authentication_failed', 'oauth_org_not_allowed')) {
    return failed('not-signed-in', `${message}\n\n${CLAUDE.signInRemedy}`);
  }
  if (
    (limit && status === 429) ||
    has('usage_limit_reached', 'billing_error') ||
    /usage limits/i.test(said)
  ) {
    return limitReached(message, limit);
  }
  if (status === 429 || status === 529 || has('rate_limit', 'overloaded')) {
    return failed('rate-limit', message);
  }
  if (status === 413 || result.terminal_reason === 'prompt_too_long' || /^Prompt is too long/.test(said)) {
    return failed('context-overflow', message);
  }
  if (has('model_not_found')) {
    return failed('misconfigured', `${message}\n\nCorrect the MODEL line, or --model.`);
  }
  return failed(breakdownOf({ text: said, status: status ?? undefined }), message);
}

export function extraUsageRefused(limit: Limit): Outcome {
  const cause = 'The Claude subscription has reached its limit, and going on would be billed as extra usage.';
  return limitReached(`${cause} Wait for the reset, or start Retinue with --allow-credits.`, limit);
}

function limitReached(message: string, limit: Limit | undefined): Outcome {
  const isOfModel = MODEL_WINDOW.test(limit?.window ?? '');
  return { type: 'failed', failure: { kind: 'usage-limit', message, retryAt: limit?.resetsAt, isOfModel } };
}
