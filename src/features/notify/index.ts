import { MessageFolders } from '../folders/folders.ts';
import { mcpRoutes } from '../mcp/routes.ts';
import { metricsRoutes } from '../status/metrics-routes.ts';
import { Tally } from '../status/tally.ts';
import { Courier } from '../../core/outbox/courier.ts';
import { notifyRoutes } from './routes.ts';
import { registerTriggers } from './triggers.ts';
import { openaiRoutes } from '../openai/routes.ts';
import { webhookRoutes } from '../webhooks/routes.ts';
import type { Core, Feature } from '../feature.ts';

/** Every node records what its turns give rise to. Only a server sends it out, or looks in the folders. */
export function connectionsFeature(core: Core): Feature {
  const { role, environment } = core.config;
  const notifying = { ...core, environment, isWorker: role === 'worker' };
  const courier = new Courier(notifying);
  const folders = new MessageFolders(core);
  const tally = new Tally(core.db);
  registerTriggers(notifying);

  return {
    routes: [
      ...openaiRoutes(core),
      ...mcpRoutes(core),
      ...webhookRoutes(core),
      ...notifyRoutes(notifying),
      ...metricsRoutes(core, tally),
    ],

    async start() {
      if (role !== 'server') return;
      await courier.start();
      folders.start();
    },

    async stop() {
      await Promise.all([courier.stop(), folders.stop()]);
    },
  };
}
