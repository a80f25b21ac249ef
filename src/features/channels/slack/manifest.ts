import { clip } from '../../../base/text.ts';

const MAX_NAME_CHARS = 35;

const SCOPES = [
  'app_mentions:read',
  'im:history',
  'chat:write',
  'files:read',
  'files:write',
  // Only to find the mentions that came during an outage.
  'channels:history',
  'groups:history',
  // For the names of people, and the public and private channels that it is in.
  'users:read',
  'channels:read',
  'groups:read',
];

/** An app that hears its direct messages and mentions. It is sent nothing else that is said. */
export function manifestOf(agentName: string) {
  const name = clip(agentName, MAX_NAME_CHARS);
  const handle =
    name.normalize('NFKD').toLowerCase().replace(/\p{M}/gu, '').match(/\w+/g)?.join('-') ?? 'agent';

  return {
    display_information: { name },
    features: {
      bot_user: { display_name: handle },
      app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
    },
    oauth_config: { scopes: { bot: SCOPES } },
    settings: {
      socket_mode_enabled: true,
      event_subscriptions: { bot_events: ['app_mention', 'message.im'] },
      interactivity: { is_enabled: true },
    },
  };
}
