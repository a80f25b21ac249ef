import type { Feature } from '../feature.ts';
import { notifyNeeds, notifyRoutes } from './routes.ts';
import { notifyCarrier } from './send.ts';
import { notifyHandlers } from './triggers.ts';
/** `NOTIFY`: reports and troubles, sent to Slack, Discord, Teams, ntfy or a webhook. */
export const notify: Feature = {
  name: 'notify',
  open(core) {
    return {
      carrier: notifyCarrier(core),
      routes: notifyRoutes(core),
      needs: (user) => notifyNeeds(core, user),
      handlers: notifyHandlers(core),
    };
  },
};
