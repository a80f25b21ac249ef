import { z } from 'zod';
import { SECOND_MS } from '../../../base/clock.ts';
import { ChannelError, type Inbox } from '../channel.ts';
import type { WebApi } from './api.ts';

const MOST_MESSAGES = 100;

const Message = z.looseObject({ ts: z.string(), latest_reply: z.string().optional() });
const Messages = z.object({ messages: z.array(Message) });
type Message = z.infer<typeof Message>;

/**
 * Slack gives up on an event after five minutes. This reads paired people's recent direct messages again, oldest first
 * and in the shape of events. The inbox knows those that it has had.
 */
export async function* recentEvents(api: WebApi, inbox: Inbox, signal: AbortSignal): AsyncGenerator<object> {
  // One conversation that cannot be read must not keep the bot from listening.
  const read = (method: string, params: object): Promise<Message[]> =>
    api.call(method, { ...params, limit: MOST_MESSAGES }, Messages, signal).then(
      ({ messages }) => messages,
      (error) => (error instanceof ChannelError ? [] : Promise.reject(error)),
    );

  for (const { place: channel, since } of await inbox.homes()) {
    const oldest = since / SECOND_MS;
    // Not only the recent ones, since an old message can have new replies.
    const messages = (await read('conversations.history', { channel })).toReversed();

    for (const { ts } of messages.filter(({ latest_reply }) => Number(latest_reply) > oldest)) {
      messages.push(...(await read('conversations.replies', { channel, ts, oldest: String(oldest) })));
    }

    for (const message of messages.filter(({ ts }) => Number(ts) > oldest)) {
      // A message that has replies names itself as their thread. One that was edited is still unanswered.
      const thread_ts = message.thread_ts === message.ts ? null : message.thread_ts;
      yield { event: { ...message, thread_ts, edited: null, channel, channel_type: 'im' } };
    }
  }
}
