import { z } from 'zod';
import { type Clock, SECOND_MS, sleep } from '../../../base/clock.ts';
import { ChannelError, type Inbox } from '../channel.ts';
import type { WebApi } from './api.ts';
import { accountIdOf, type Me } from './incoming.ts';

const PAGE = 200;
/** The rests before another try, when Slack gives no clear answer. */
const RESTS_MS = [SECOND_MS, 10 * SECOND_MS];

const Message = z.looseObject({
  ts: z.string(),
  user: z.string().optional(),
  latest_reply: z.string().optional(),
});
const Messages = z.object({
  messages: z.array(Message),
  response_metadata: z.object({ next_cursor: z.string().optional() }).optional(),
});
type Message = z.infer<typeof Message>;

const Channels = z.object({ channels: z.array(z.object({ id: z.string() })) });

/** Slack gives up on an event after five minutes. What it then dropped can still be read from its conversation. */
export class Missed {
  /** Whether all could be read, or never will be. */
  isWhole = true;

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
    // With no `oldest`, since an old message can have new replies.
    const messages = (await this.#pages('conversations.history', { channel }, since)).toReversed();

    for (const { ts } of messages.filter(({ latest_reply }) => isAfter(latest_reply, since))) {
      const thread = { channel, ts, oldest: String(since / SECOND_MS) };
      messages.push(...(await this.#pages('conversations.replies', thread, since)));
    }
    return messages.filter(({ ts }) => isAfter(ts, since));
  }

  /** Reads on for as long as a page ends with a recent message. */
  async #pages(method: string, params: object, since: number): Promise<Message[]> {
    const messages: Message[] = [];
    let cursor: string | undefined;
    do {
      const page = await this.#read(method, { ...params, cursor }, Messages);
      messages.push(...(page?.messages ?? []));
      cursor = page?.response_metadata?.next_cursor;
    } while (cursor && isAfter(messages.at(-1)?.ts, since));
    return messages;
  }

  /** One conversation that cannot be read must not keep the bot from listening. */
  async #read<Answer>(method: string, params: object, shape: z.ZodType<Answer>): Promise<Answer | undefined> {
    for (const rests = [...RESTS_MS]; !this.signal.aborted; ) {
      try {
        return await this.api.call(method, { ...params, limit: PAGE }, shape, this.signal);
      } catch (error) {
        if (!(error instanceof ChannelError)) throw error;

        const restMs = error.retryAfterMs ?? (error.kind === 'unsure' && rests.shift());
        if (!restMs) {
          this.isWhole &&= error.kind === 'final';
          break;
        }
        await sleep(this.clock, restMs, this.signal);
      }
    }
    return undefined;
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
