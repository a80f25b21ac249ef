import { z } from 'zod';
import { type Channel, ChannelError } from '../channel.ts';
import { WebApi } from './api.ts';
import { SlackBot } from './bot.ts';
import { Me } from './incoming.ts';
import { manifestOf } from './manifest.ts';
import { socketUrlOf } from './socket.ts';

const BotInfo = z.object({ bot: z.object({ app_id: z.string() }) });

export const slack: Channel = {
  setUp: {
    steps: (agentName) =>
      [
        '1. Open https://api.slack.com/apps, choose Create New App, From a manifest, and paste this as JSON:',
        '',
        // On one line, so that it can be copied without the frame that a terminal draws beside each.
        JSON.stringify(manifestOf(agentName)),
        '',
        '2. Under Install App, install it to your workspace. That shows the Bot User OAuth Token.',
        '3. Under Basic Information, App-Level Tokens, generate a token with the scope connections:write.',
      ].join('\n'),
    questions: ['What is the Bot User OAuth Token (xoxb-…)?', 'What is the app-level token (xapp-…)?'],
  },

  async open(access, signal) {
    const api = new WebApi(access);
    const me = await api.call('auth.test', {}, Me, signal);
    // Nothing else tries the app-level token. An address that is not used lapses.
    await socketUrlOf(api, signal);
    await checkOneApp(api, me, signal);
    return new SlackBot(api, access, me);
  },
};

/** With the token of another app, this bot would take that one's messages, and be unable to answer them. */
async function checkOneApp(api: WebApi, { bot_id: bot }: Me, signal: AbortSignal): Promise<void> {
  const [, appId] = /^xapp-\d+-(A[A-Z\d]{8,})-/.exec(api.appToken.value) ?? [];
  const info = appId && bot && (await api.call('bots.info', { bot }, BotInfo, signal).catch(() => undefined));
  if (!info || info.bot.app_id === appId) return;

  const names = `${api.botToken.name} and ${api.appToken.name}`;
  throw new ChannelError('refused', `${names} belong to different Slack apps. Take both from the same one.`);
}
