import { Courier } from '../../channels/notify/courier.ts';
import { notifyRoutes } from '../../channels/notify/routes.ts';
import { registerTriggers } from '../../channels/notify/triggers.ts';
import { webhookRoutes } from '../../channels/webhooks/routes.ts';
import type { Core, Feature } from '../core.ts';

export function connectionsFeature(core: Core): Feature {
  const { role, environment } = core.config;
  const notifying = { ...core, environment, isWorker: role === 'worker' };
  const courier = new Courier(notifying);
  registerTriggers(notifying);

  return {
    routes: [...webhookRoutes(core), ...notifyRoutes(notifying)],

    async start() {
      if (role === 'server') await courier.start();
    },

    stop: () => courier.stop(),
  };
}
