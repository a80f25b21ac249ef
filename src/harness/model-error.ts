import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../base/clock.ts';
import { accountTroubleOf, usageLimitOf } from './account-trouble.ts';
import type { Failure } from './contract.ts';

// Model APIs agree on little but the HTTP status, and a harness often passes on only their words.

export interface ModelError {
  /** All that was said, codes and JSON included. */
  text: string;
  status?: number;
  /** With names in lower case. */
  headers?: Record<string, unknown>;
}

/** A limit that lifts later than this is waited out under a hold, rather than by retrying. */
const LONGEST_RATE_LIMIT_MS = 10 * MINUTE_MS;

const OVERFLOW =
  /context[ _](length|window|size|limit)|prompt is too long|input is too long|input token count.*exceeds|request[ _]too[ _]large|too many (input )?tokens|reduce the length/i;
const SPENT =
  /insufficient[ _](quota|credits|balance)|(usage|spend(ing)?|weekly|monthly|daily)[ _](limit|quota)|credit balance|per[ _-]?day|exceeded your (current )?quota|quota.{0,20}(exceeded|exhausted)|no quota|exhausted your|billing[ _](error|hard)/i;
/** Google words a minute's limit as a spent quota, and names a short wait for a day's too. Only its id tells. */
const OF_A_MINUTE = /^(?!.*per[ _-]?day).*per[ _-]?minute/is;
const BAD_KEY =
  /(invalid|incorrect|missing|expired|no)[ _](x-)?api[ _-]?key|api[ _-]?key.{0,20}(invalid|not valid|missing|expired)|authentication[ _](error|failed|required)|unauthori[sz]ed|unauthenticated|not (logged|signed) in/i;
const BUSY = /rate[ _-]?limit|too many requests|overloaded|resource[ _]exhausted/i;
const AWAY =
  /\bE(CONNREFUSED|CONNRESET|NOTFOUND|AI_AGAIN|NETUNREACH|HOSTUNREACH|TIMEDOUT)\b|connection (refused|error|failed)|(unable to|cannot|could not) connect|could not be reached|fetch failed|service unavailable|bad gateway|gateway time-?out/i;
const REFUSED = /content[ _](policy|filter|management)|usage polic|flagged/i;

const UNIT_MS: Record<string, number> = { ms: 1, s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS };
const SPAN = /(\d+(?:\.\d+)?) ?(ms|s|m|h|d)(?:ec(?:ond)?s?|in(?:ute)?s?|(?:ou)?rs?|ays?)?(?![a-z])/gi;

export function classifyModelError(error: ModelError, now: number): Omit<Failure, 'message'> {
  const { text, status = 0 } = error;
  const retryAt = resetOf(error, now);
  const isLong = retryAt !== undefined && retryAt - now > LONGEST_RATE_LIMIT_MS;

  if (status === 401) return { kind: 'not-signed-in' };
  const trouble = accountTroubleOf(text, retryAt);
  if (trouble) return trouble;
  if (status === 402) return usageLimitOf(text, retryAt);
  if (SPENT.test(text)) {
    return OF_A_MINUTE.test(text) && !isLong
      ? { kind: 'rate-limit', retryAt: retryAt ?? now + MINUTE_MS }
      : usageLimitOf(text, retryAt);
  }
  // One request that is larger than a whole minute's allowance gets a 429 too, and no wait will help it.
  if (/request too large for/i.test(text)) return { kind: 'context-overflow' };
  if (status === 413 || (isOverflow(text) && status !== 429)) return { kind: 'context-overflow' };
  if (status === 429 || status === 529 || BUSY.test(text)) {
    return isLong ? usageLimitOf(text, retryAt) : { kind: 'rate-limit', retryAt };
  }
  if (BAD_KEY.test(text)) return { kind: 'not-signed-in' };
  if (REFUSED.test(text)) return { kind: 'refusal' };

  const isOurMistake = status >= 300 && status < 500 && ![408, 409, 425].includes(status);
  if (isOurMistake) return { kind: 'misconfigured' };

  // A server that says when to come back is away, whatever its status.
  return { kind: retryAt ? 'unreachable' : breakdownOf(error), retryAt };
}

export function isOverflow(text: string): boolean {
  return OVERFLOW.test(text);
}

/** For an error that is neither a limit nor our mistake. A 500 is no outage: one request alone may cause it. */
export function breakdownOf({ text, status = 0 }: ModelError): 'unreachable' | 'crash' {
  return [502, 503, 504, 529].includes(status) || AWAY.test(text) ? 'unreachable' : 'crash';
}

function resetOf({ text, headers = {} }: ModelError, now: number): number | undefined {
  const header = (name: string): string => String(headers[name] ?? '').trim() || 'none';
  const found = (pattern: RegExp): string => pattern.exec(text)?.[1] ?? 'none';
  const after = header('retry-after');
  const spent = (what: string): string =>
    header(`x-ratelimit-remaining-${what}`) === '0' ? header(`x-ratelimit-reset-${what}`) : '';

  const candidates = [
    Number(found(/resets_at\W+(\d{10})\b/)) * SECOND_MS,
    now + Number(found(/resets_in_seconds\W+(\d+)/)) * SECOND_MS,
    dateOf(
      found(
        /(?:reset|access|again|until)[a-z ]{0,20}(\d{4}-\d\d-\d\d(?:T| at | )\d\d:\d\d[\d:.]*(?: ?UTC|Z|[+-]\d\d:\d\d))/i,
      ),
    ),
    now + Number(header('retry-after-ms')),
    Number.isNaN(Number(after)) ? Date.parse(after) : now + Number(after) * SECOND_MS,
    now + spanMs(found(/(?:again|retry|resets?) (?:in|after) ((?:[\d.]+ ?[a-z]+,? ?(?:and )?){1,4})/i)),
    Number(header('anthropic-ratelimit-unified-reset')) * SECOND_MS,
    ...['requests', 'tokens', 'input-tokens', 'output-tokens']
      .filter((what) => header(`anthropic-ratelimit-${what}-remaining`) === '0')
      .map((what) => Date.parse(header(`anthropic-ratelimit-${what}-reset`))),
    now + spanMs(spent('requests')),
    now + spanMs(spent('tokens')),
    Number(header('x-ratelimit-reset')),
  ];

  const reset = candidates.find((time) => time > now && time < now + 366 * DAY_MS);
  return reset && Math.ceil(reset);
}

function dateOf(text: string): number {
  return Date.parse(text.replace(/ ?UTC/, 'Z').replace(/ at | /, 'T'));
}

/** Reads `6m30s`, or `2 days 3 hours`. */
function spanMs(text: string): number {
  const parts = [...text.matchAll(SPAN)];
  return parts.reduce(
    (sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 0),
    0,
  );
}
