import { channels } from '../channels/index.ts';
import type { Feature } from '../feature.ts';
import { notifyNeeds, notifyRoutes } from './routes.ts';
import { notifyCarrier } from './send.ts';
import { notifyHandlers } from './triggers.ts';
/** `NOTIFY`: reports and troubles, sent to Slack, Discord, Teams, ntfy, a webhook or a paired person. */
export const notify: Feature = {
  name: 'notify',
  open(core, use) {
    const people = use(channels);

    return {
      carrier: notifyCarrier(core, people),
      routes: notifyRoutes(core, people),
      needs: (user) => notifyNeeds(core, people, user),
      handlers: notifyHandlers(core),
    };
  },
};
