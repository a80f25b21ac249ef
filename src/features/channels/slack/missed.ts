import { z } from 'zod';
import { type Clock, SECOND_MS, sleep } from '../../../base/clock.ts';
import { ChannelError, type Inbox } from '../channel.ts';
import type { WebApi } from './api.ts';
import { accountIdOf, type Me } from './incoming.ts';

const PAGE = 200;

const Message = z.looseObject({
  ts: z.string(),
  user: z.string().optional(),
  latest_reply: z.string().optional(),
});
const Messages = z.object({ messages: z.array(Message) });
type Message = z.infer<typeof Message>;

const Channels = z.object({ channels: z.array(z.object({ id: z.string() })) });

/** Slack gives up on an event after five minutes. What it then dropped can still be read from its conversation. */
export class Missed {
  constructor(
    private readonly api: WebApi,
    private readonly me: Me,
    private readonly clock: Clock,
    private readonly signal: AbortSignal,
  ) {}

  /** What paired people wrote lately, oldest first and in the shape of events. The inbox knows those that it has had. */
  async *events(inbox: Inbox): AsyncGenerator<object> {
    const homes = await inbox.homes();
    if (homes.length === 0) return;

    for (const { place: channel, since } of homes) {
      for (const message of await this.#writtenIn(channel, since)) yield eventOf(message, channel, 'im');
    }

    const sinceOf = new Map(homes.map(({ accountId, since }) => [accountId, since]));
    const types = 'public_channel,private_channel';
    const joined = await this.#read('users.conversations', { types, exclude_archived: true }, Channels);

    for (const { id: channel } of joined?.channels ?? []) {
      for (const message of await this.#writtenIn(channel, Math.min(...sinceOf.values()))) {
        const since = sinceOf.get(accountIdOf(this.me, message.user ?? '')) ?? Infinity;
        if (isAfter(message.ts, since)) yield eventOf(message, channel, 'channel');
      }
    }
  }

  async #writtenIn(channel: string, since: number): Promise<Message[]> {
    // Not only the recent ones, since an old message can have new replies.
    const history = await this.#read('conversations.history', { channel }, Messages);
    const messages = history?.messages.toReversed() ?? [];

    for (const { ts } of messages.filter(({ latest_reply }) => isAfter(latest_reply, since))) {
      const thread = { channel, ts, oldest: String(since / SECOND_MS) };
      messages.push(...((await this.#read('conversations.replies', thread, Messages))?.messages ?? []));
    }
    return messages.filter(({ ts }) => isAfter(ts, since));
  }

  /** One conversation that cannot be read must not keep the bot from listening. */
  async #read<Answer>(method: string, params: object, shape: z.ZodType<Answer>): Promise<Answer | undefined> {
    try {
      return await this.api.call(method, { ...params, limit: PAGE }, shape, this.signal);
    } catch (error) {
      if (!(error instanceof ChannelError)) throw error;
      if (!error.retryAfterMs || this.signal.aborted) return undefined;

      await sleep(this.clock, error.retryAfterMs, this.signal);
      return this.#read(method, params, shape);
    }
  }
}

function isAfter(ts: string | undefined, epochMs: number): boolean {
  return Number(ts) > epochMs / SECOND_MS;
}

/** A message that has replies names itself as their thread. One that was edited is still unanswered. */
function eventOf(message: Message, channel: string, channel_type: string): object {
  const thread_ts = message.thread_ts === message.ts ? null : message.thread_ts;
  return { event: { ...message, thread_ts, edited: null, channel, channel_type } };
}
