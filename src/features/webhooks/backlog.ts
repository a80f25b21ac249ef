import { SECOND_MS } from '../../base/clock.ts';
import { count } from '../../base/text.ts';
import { rewordQuestion } from '../../core/chats/messages.ts';
import type { Core } from '../../core/core.ts';
import type { Deferral } from '../../core/turns/claim.ts';
import { cancel } from '../../core/turns/end.ts';
import { openTurnsIn } from '../../core/turns/queries.ts';
import { lockTurn, type Turn } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';
import { loadsOf } from './delivery.ts';
import { digestFor } from './message.ts';
import { tellOfWait } from './notices.ts';
import { waitFor } from './room.ts';
import { requireWebhook, type Webhook } from './webhook.ts';

// Until a turn begins, further deliveries can join it, under its chat's lock. Its message is settled as it is claimed.

const MERGED = { code: 'merged', message: 'Its delivery joined a digest, which answers it with the others.' };

interface Carrier {
  turn: Turn;
  webhookId: string;
  /** How many deliveries it answers. */
  size: number;
}

/** Those of the turns that have not begun and answer deliveries. */
async function carriersAmong(tx: Tx, turns: Turn[]): Promise<Carrier[]> {
  const fresh = turns.filter(({ source, startedAt }) => source === 'webhook' && startedAt === null);
  if (fresh.length === 0) return [];

  const loads = await loadsOf(
    tx,
    fresh.map(({ id }) => id),
  );
  return fresh.flatMap((turn) => {
    const load = loads.get(turn.id);
    return load ? [{ turn, ...load }] : [];
  });
}

/** The turn in a locked chat that a new delivery joins: an open batch, or one that a budget holds up or will. */
export async function turnToJoin(
  tx: Tx,
  core: Core,
  webhook: Webhook,
  chatId: string,
): Promise<Carrier | undefined> {
  const carriers = await carriersAmong(tx, await openTurnsIn(tx, chatId));
  const gathering = carriers.findLast(({ turn, size }) => size > 1 || turn.waitKind !== null);
  const last = carriers.at(-1);
  if (gathering || !last || webhook.batchSeconds) return gathering ?? last;

  return (await waitFor(tx, core, webhook, carriers.length - 1)) && last;
}

export async function admitDeliveries(tx: Tx, core: Core, turn: Turn): Promise<Deferral | undefined> {
  const [carrier] = await carriersAmong(tx, [turn]);
  if (!carrier) return undefined;

  const webhook = await requireWebhook(tx, carrier.webhookId);
  const wait = turn.isExcused
    ? undefined
    : (batchOf(webhook, turn, tx.now) ?? (await waitFor(tx, core, webhook)));
  if (!wait) await handOver(tx, webhook, carrier);
  return wait;
}

function batchOf({ batchSeconds }: Webhook, { createdAt }: Turn, now: number): Deferral | undefined {
  const until = createdAt + (batchSeconds ?? 0) * SECOND_MS;
  // A turn that seems to come from the future has seen the clock set back.
  if (now < createdAt || now >= until) return undefined;
  return {
    kind: 'batch',
    message: `Collecting the deliveries of ${count(batchSeconds ?? 0, 'second')}.`,
    until,
  };
}

async function handOver(tx: Tx, webhook: Webhook, { turn, size }: Carrier): Promise<void> {
  if (size > 1) await rewordQuestion(tx, turn, await digestFor(tx, webhook, turn.id, size));
  await tx.sql
    .updateTable('webhookDeliveries')
    .set({ handedAt: tx.now })
    .where('turnId', '=', turn.id)
    .execute();
}

/** Before a webhook goes with its deliveries, writes those that wait into their turns' messages. */
export async function handOverAll(tx: Tx, webhook: Webhook): Promise<void> {
  const waiting = await tx.sql
    .selectFrom('webhookDeliveries')
    .select('turnId')
    .distinct()
    .where('webhookId', '=', webhook.id)
    .where('handedAt', 'is', null)
    .execute();

  for (const { turnId } of waiting) {
    const turn = turnId && (await lockTurn(tx, turnId));
    for (const carrier of await carriersAmong(tx, turn ? [turn] : [])) await handOver(tx, webhook, carrier);
  }
}

/** A turn that is deferred takes over the deliveries of those that are queued behind it. */
export async function gatherBacklog(tx: Tx, core: Core, deferred: Turn): Promise<void> {
  const [carrier] = await carriersAmong(tx, [deferred]);
  if (!carrier) return;

  const carriers = await carriersAmong(tx, await openTurnsIn(tx, deferred.chatId));
  // Last first, so that none becomes the head on its way out.
  for (const { turn } of carriers.filter(({ turn }) => turn.id !== deferred.id).reverse()) {
    await tx.sql
      .updateTable('webhookDeliveries')
      .set({ turnId: deferred.id })
      .where('turnId', '=', turn.id)
      .execute();
    await cancel(tx, turn.id, MERGED);
  }
  await tellOfWait(tx, core, await requireWebhook(tx, carrier.webhookId), deferred);
}
