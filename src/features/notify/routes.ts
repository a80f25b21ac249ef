import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import type { Core } from '../../core/core.ts';
import { type Need, need } from '../../core/needs.ts';
import {
  type Delivery,
  listFailing,
  type Notification,
  type Recipient,
  remove,
  revive,
} from '../../core/outbox/outbox.ts';
import type { User } from '../../core/people/users.ts';
import { mapPage, PageOf, Paging } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import type { Reach } from '../channels/index.ts';
import { describeAddress } from './address.ts';
import { send } from './send.ts';
import { recipientsOf } from './triggers.ts';

const DeliveryView = z
  .object({
    id: z.string(),
    agentId: z.string(),
    address: z.string().describe('Its variable, its host alone, a @person or a channel'),
    type: z.string().describe('report, failure, hold, approval, budget or message'),
    title: z.string(),
    text: z.string(),
    chatId: z.string().nullable(),
    attempts: z.int(),
    error: z.string().describe('Empty for one that waits behind an earlier one to its address'),
    nextAt: z.iso.datetime().nullable().describe('None once it was given up'),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: 'Delivery' });
export type DeliveryView = z.infer<typeof DeliveryView>;

const Trial = z.object({
  agent: z.string(),
  address: z.string(),
  ok: z.boolean(),
  error: z.string().nullable(),
});

const TRIAL: Notification = {
  type: 'trial',
  title: 'A trial from Retinue',
  text: 'Notifications reach this address.',
  chatId: null,
  turnId: null,
};

export function notifyRoutes(deps: Core, people: Reach): Route[] {
  const { db, agents } = deps;

  return [
    route({
      method: 'GET',
      path: '/api/v1/notifications/failing',
      summary: 'List the notifications that could not be delivered so far, newest first',
      access: 'admin',
      query: Paging,
      answer: PageOf(DeliveryView),
      handle: async ({ query }) => mapPage(await listFailing(db, query), (it) => viewOfDelivery(people, it)),
    }),

    route({
      method: 'POST',
      path: '/api/v1/notifications/:id/retry',
      summary: 'Try a notification again now',
      access: 'admin',
      handle: async ({ params }) => requireFound(await db.write((tx) => revive(tx, params.id))),
    }),

    route({
      method: 'DELETE',
      path: '/api/v1/notifications/:id',
      summary: 'Drop a notification',
      access: 'admin',
      handle: async ({ params }) => requireFound(await db.write((tx) => remove(tx, params.id))),
    }),

    route({
      method: 'POST',
      path: '/api/v1/notifications/trial',
      summary: 'Send a trial to each NOTIFY address, once',
      access: 'admin',
      answer: z.object({ items: z.array(Trial) }),
      handle: async () => ({
        items: await Promise.all(recipientsOf(deps, agents.list()).map((it) => sendTrial(deps, people, it))),
      }),
    }),
  ];
}

/** One for each address that fails. */
export async function notifyNeeds({ db }: Core, people: Reach, user: User): Promise<Need[]> {
  const failing = user.role === 'admin' ? (await listFailing(db, { limit: 1000 })).items : [];

  return [...new Set(failing.map(({ address }) => address))].map((address) => {
    const own = failing.filter((delivery) => delivery.address === address);
    const what = own.length === 1 ? 'A notification' : `${own.length} notifications`;
    return need({
      kind: 'notification',
      id: own.at(-1)?.id ?? '',
      title: `${what} did not reach ${people.describe(address) ?? describeAddress(address)}`,
      text: own.find(({ error }) => error)?.error ?? '',
      link: '/settings?tab=connections',
    });
  });
}

async function sendTrial(deps: Core, people: Reach, recipient: Recipient): Promise<z.infer<typeof Trial>> {
  const refusal = await send(deps, people, {
    ...recipient,
    id: newId(),
    attempts: 0,
    createdAt: deps.db.now(),
    notification: TRIAL,
  });
  const agent = deps.agents.require(recipient.agentId).slug;
  return { agent, address: describeAddress(recipient.address), ok: !refusal, error: refusal?.error ?? null };
}

function viewOfDelivery(people: Reach, delivery: Delivery): DeliveryView {
  const { id, agentId, attempts } = delivery;
  const { type, title, text, chatId }: Notification = JSON.parse(delivery.notification);
  const times = { nextAt: isoTime(delivery.nextAt), createdAt: isoTime(delivery.createdAt) };

  const address = people.describe(delivery.address) ?? describeAddress(delivery.address);
  return { id, agentId, address, type, title, text, chatId, attempts, error: delivery.error ?? '', ...times };
}

function requireFound(isFound: boolean): void {
  if (isFound) return;
  throw new Fault(
    'not-found',
    'unknown_notification',
    'There is no such notification. It has arrived, or was dropped.',
  );
}
