import type { Clock } from '../../base/clock.ts';
import type { Outbound } from '../../base/outbound.ts';
import type { ChannelLine, ServiceName } from '../../book/definition.ts';
import type { Environment } from '../../process/environment.ts';
import { type Bot, type Channel, ChannelError } from './channel.ts';

/** Each is loaded only once a book names it. */
const CHANNELS: Record<ServiceName, () => Promise<Channel>> = {
  telegram: async () => (await import('./telegram/index.ts')).telegram,
  slack: async () => (await import('./slack/index.ts')).slack,
  email: async () => (await import('./email/index.ts')).email,
};

export const TITLES: Record<ServiceName, string> = { telegram: 'Telegram', slack: 'Slack', email: 'Email' };

export function channelOf(service: ServiceName): Promise<Channel> {
  return CHANNELS[service]();
}

/** The bot that a book's line stands for with these variables. */
export async function openBot(
  { service, variables: names, api }: ChannelLine,
  { env, ...deps }: { env: Environment; outbound: Outbound; clock: Clock },
  signal: AbortSignal,
): Promise<Bot> {
  const channel = await channelOf(service);
  const variables = names.map((name) => ({ name, value: env[name]?.trim() ?? '' }));

  const unset = variables.find(({ value }) => value === '');
  if (!unset) return channel.open({ variables, api, ...deps }, signal);
  throw new ChannelError(
    'refused',
    `${unset.name} is not set. Put it in .env, or run "retinue connect ${service}".`,
  );
}
