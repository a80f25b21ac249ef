import { z } from 'zod';
import { SECOND_MS } from '../../../base/clock.ts';
import { ChannelError, type Inbox } from '../channel.ts';
import type { WebApi } from './api.ts';

const MOST_MESSAGES = 100;
const History = z.object({ messages: z.array(z.looseObject({})) });

/**
 * Slack gives up on an event after five minutes. This reads paired people's recent direct messages again, oldest first
 * and in the shape of events. The inbox knows those that it has had.
 */
export async function* recentEvents(api: WebApi, inbox: Inbox, signal: AbortSignal): AsyncGenerator<object> {
  for (const { place: channel, since } of await inbox.homes()) {
    const params = { channel, oldest: String(since / SECOND_MS), limit: MOST_MESSAGES };

    // One conversation that cannot be read must not keep the bot from listening.
    const history = await api.call('conversations.history', params, History, signal).catch((error) => {
      if (!(error instanceof ChannelError)) throw error;
    });

    for (const message of history?.messages.toReversed() ?? []) {
      // A message that has replies names itself as their thread. One that was edited is still unanswered.
      const thread_ts = message.thread_ts === message.ts ? null : message.thread_ts;
      yield { event: { ...message, thread_ts, edited: null, channel, channel_type: 'im' } };
    }
  }
}
