import { createHmac, timingSafeEqual } from 'node:crypto';
import { MINUTE_MS, SECOND_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { hashOf } from '../../core/people/credentials.ts';
import { headerOf, type Post } from './body.ts';

/** What Slack, Stripe and Standard Webhooks all ask of a receiver. */
const TOLERANCE_MS = 5 * MINUTE_MS;

interface Proof {
  /** There are several while the sender changes its secret. */
  given: string[];
  expected: string;
  /** In seconds, where the time is signed too. */
  sentAt?: string;
}

/** By the header that carries it. */
const SCHEMES: Record<string, (value: string, secret: string, post: Post) => Proof> = {
  'X-Hub-Signature-256': (value, secret, { body }) => ({
    given: [value.toLowerCase()],
    expected: `sha256=${hmac(secret, '', body, 'hex')}`,
  }),

  'X-Slack-Signature'(value, secret, post) {
    const sentAt = headerOf(post, 'x-slack-request-timestamp');
    return { given: [value], expected: `v0=${hmac(secret, `v0:${sentAt}:`, post.body, 'hex')}`, sentAt };
  },

  'Stripe-Signature'(value, secret, { body }) {
    const given = value.split(/, */);
    const sentAt = given.find((part) => part.startsWith('t='))?.slice(2) ?? '';
    return { given, expected: `v1=${hmac(secret, `${sentAt}.`, body, 'hex')}`, sentAt };
  },

  // Standard Webhooks, which GitLab follows when it has a signing token.
  'Webhook-Signature'(value, secret, post) {
    const sentAt = headerOf(post, 'webhook-timestamp');
    const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice('whsec_'.length), 'base64') : secret;
    const signature = hmac(key, `${headerOf(post, 'webhook-id')}.${sentAt}.`, post.body, 'base64');
    return { given: value.split(' '), expected: `v1,${signature}`, sentAt };
  },

  'X-Gitlab-Token': (value, secret) => ({ given: [value], expected: secret }),
};

/** Passes a delivery that shows, in any sender's way, that it knows the secret. */
export function checkSignature(secret: string, post: Post, now: number): void {
  const proofs = Object.entries(SCHEMES).flatMap(([header, scheme]) => {
    const value = headerOf(post, header);
    return value ? [{ header, ...scheme(value, secret, post) }] : [];
  });

  const [first] = proofs;
  if (!first) {
    throw refusal(
      'The signature is missing. Give the sender this webhook\'s secret, or send "X-Hub-Signature-256: sha256=HEX", the HMAC of the body with it.',
    );
  }

  const valid = proofs.find(({ given, expected }) => given.some((one) => isSame(one, expected)));
  if (!valid) {
    throw refusal(
      `The ${first.header} header is wrong. The sender and this webhook need the same secret. If the sender makes its own, as Slack and Stripe do, store it with "retinue hooks secret ID".`,
    );
  }

  if (valid.sentAt !== undefined && !(Math.abs(Number(valid.sentAt) * SECOND_MS - now) <= TOLERANCE_MS)) {
    throw refusal(
      "The signature's time is over five minutes from the server's. Sign it anew, or correct the clock.",
    );
  }
}

function hmac(key: string | Buffer, prefix: string, body: Buffer, encoding: 'hex' | 'base64'): string {
  return createHmac('sha256', key).update(prefix).update(body).digest(encoding);
}

function isSame(a: string, b: string): boolean {
  return timingSafeEqual(Buffer.from(hashOf(a)), Buffer.from(hashOf(b)));
}

function refusal(message: string): Fault {
  return new Fault('unauthenticated', 'bad_signature', message);
}
