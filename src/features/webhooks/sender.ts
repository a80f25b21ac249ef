import * as z from 'zod';
import { hashOf } from '../../core/people/credentials.ts';
import { headerOf, type Post } from './body.ts';
import { dataOf } from './rules.ts';

/** What a sender says of a delivery, in its headers or around its payload. */
interface Envelope {
  event: string | null;
  /** The same at each repeat. */
  key: string | null;
  /** The sender only tests the address. Slack wants its challenge back. */
  probe?: { challenge?: string };
}

/** In the order in which they count. */
const ID_HEADERS = ['x-github-delivery', 'webhook-id', 'idempotency-key'];

const SlackChallenge = z.object({ type: z.literal('url_verification'), challenge: z.string().max(1000) });

const SlackEvent = z
  .object({ type: z.literal('event_callback'), event_id: z.string(), event: z.object({ type: z.string() }) })
  .transform(({ event_id: id, event: { type } }) => ({ id, type }));

const StripeEvent = z.object({
  object: z.enum(['event', 'v2.core.event']),
  id: z.string(),
  type: z.string(),
});

const SelfNamed = SlackEvent.or(StripeEvent);

export function envelopeOf(post: Post, text: string): Envelope {
  const data = dataOf(text);
  const challenge = SlackChallenge.safeParse(data).data;
  if (challenge) return { event: challenge.type, key: null, probe: challenge };

  const githubEvent = headerOf(post, 'x-github-event');
  if (githubEvent === 'ping') return { event: githubEvent, key: null, probe: {} };

  const named = SelfNamed.safeParse(data).data;
  const event = githubEvent || headerOf(post, 'x-gitlab-event') || named?.type;
  const id =
    named?.id || ID_HEADERS.map((name) => headerOf(post, name)).find(Boolean) || gitlabIdOf(post, text);

  // The event's name is told to the agent outside the frame of the body.
  return { event: event?.match(/^[\w. ]{1,80}$/)?.[0] ?? null, key: id ? hashOf(id) : null };
}

/** Before version 17.4, GitLab sends only an id that an event shares with all those that it sets off. */
function gitlabIdOf(post: Post, text: string): string {
  const id = headerOf(post, 'x-gitlab-event-uuid');
  return id && `${id} ${text}`;
}
