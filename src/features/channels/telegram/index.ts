import type { Channel } from '../channel.ts';
import { BotApi } from './api.ts';
import { TelegramBot } from './bot.ts';

export const telegram: Channel = {
  setUp: {
    steps: (agentName) =>
      [
        '1. In Telegram, open https://t.me/BotFather and send /newbot.',
        `2. Give the bot a name, such as "${agentName}", and a username. BotFather answers with its token.`,
        '3. For groups, also send /setprivacy and choose Disable, or Telegram withholds mentions from the bot.',
      ].join('\n'),
    questions: ["What is the bot's token?"],
  },

  async open(access, signal) {
    const api = new BotApi(access);
    return new TelegramBot(api, await api.call('getMe', {}, signal), () => access.clock.now());
  },
};
