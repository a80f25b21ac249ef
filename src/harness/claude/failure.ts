import { failed, type Outcome } from '../contract.ts';
import { outcomeOfEnding } from '../ending.ts';
import { breakdownOf } from '../model-error.ts';
import type { Result } from './protocol.ts';
import { CLAUDE } from './sign-in.ts';

/** What a turn's earlier messages said of a failure. The result itself says little. */
export interface Omens {
  codes: string[];
  /** Set once a subscription's limit has refused a request. */
  limit?: { resetsAt?: number };
}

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
  if (status === 401 || has('authentication_failed', 'oauth_org_not_allowed')) {
    return failed('not-signed-in', `${message}\n\n${CLAUDE.signInRemedy}`);
  }
  if (
    (limit && status === 429) ||
    has('usage_limit_reached', 'billing_error') ||
    /usage limits/i.test(said)
  ) {
    return failed('usage-limit', message, limit?.resetsAt);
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
