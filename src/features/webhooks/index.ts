import type { Feature } from '../feature.ts';
import { webhookRoutes } from './routes.ts';
/** Inbound webhooks, whose deliveries become turns. */
export const webhooks: Feature = {
  name: 'webhooks',
  tables: { durable: ['webhooks'] },
  open: (core) => ({ routes: webhookRoutes(core) }),
};
