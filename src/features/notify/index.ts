import type { Feature } from '../feature.ts';
import { notifyRoutes } from './routes.ts';
import { notifyChannel } from './send.ts';
import { notifyHandlers } from './triggers.ts';
/** `NOTIFY`: reports and troubles, sent to Slack, Discord, Teams, ntfy or a webhook. */
export const notify: Feature = {
  name: 'notify',
  open(core) {
    return { channel: notifyChannel(core), routes: notifyRoutes(core), handlers: notifyHandlers(core) };
  },
};
