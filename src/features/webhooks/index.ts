import { turnDeferred } from '../../core/turns/claim.ts';
import { messagesForgotten } from '../../core/turns/retention.ts';
import { on } from '../../db/signals.ts';
import type { Feature } from '../feature.ts';
import { webhooksAbility } from './ability.ts';
import { gatherBacklog } from './backlog.ts';
import { callRoutes } from './call-routes.ts';
import { deliveryRoutes } from './delivery-routes.ts';
import { dropEmptySubject } from './forget.ts';
import { WEBHOOK_MIGRATIONS } from './migrations.ts';
import { webhookRoutes } from './routes.ts';

/** Inbound webhooks, whose deliveries become turns. */
export const webhooks: Feature = {
  name: 'webhooks',
  tables: { durable: ['webhooks', 'webhookDeliveries'], migrations: WEBHOOK_MIGRATIONS },
  open: (core) => ({
    ability: webhooksAbility(core),
    routes: [...callRoutes(core), ...webhookRoutes(core), ...deliveryRoutes(core)],
    handlers: [
      on(turnDeferred, (tx, turn) => gatherBacklog(tx, core, turn)),
      on(messagesForgotten, dropEmptySubject),
    ],
  }),
};
