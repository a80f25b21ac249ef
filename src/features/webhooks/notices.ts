import { paragraphs } from '../../base/text.ts';
import type { Core } from '../../core/core.ts';
import { alert } from '../../core/outbox/alert.ts';
import { periodAround } from '../../core/spend/period.ts';
import type { Turn } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';
import { chatOfWebhook, type Webhook } from './webhook.ts';

/** Tells the admins if it is a budget that the webhook's turn waits for. */
export async function tellOfWait(tx: Tx, core: Core, webhook: Webhook, turn: Turn): Promise<void> {
  if (turn.waitKind !== 'budget' || !(await isFirstToday(tx, core, webhook, 'waitNoticedOn'))) return;

  const text = paragraphs(
    `Deliveries to the webhook "${webhook.label}" are waiting. ${turn.waitMessage} They are kept, and one turn will answer them together when there is room.`,
    `Read them now at ${pageOf(core, webhook)}. To have them answered sooner, raise the budget. To get fewer, give the webhook a "when".`,
  );
  const about = { agentId: webhook.agentId, chatId: turn.chatId };
  await alert(tx, { ...about, type: 'budget', what: 'has webhook deliveries waiting', text });
}

/** Tells the admins that the webhook's `when` has failed on a delivery. */
export async function tellOfError(tx: Tx, core: Core, webhook: Webhook): Promise<void> {
  // The chat is locked before the webhook's row, as a claim does it.
  const { id: chatId } = await chatOfWebhook(tx, webhook);
  if (!(await isFirstToday(tx, core, webhook, 'errorNoticedOn'))) return;

  const text = `The "when" of the webhook "${webhook.label}" failed on a delivery, which was kept and not passed on. Correct the expression, or send the delivery anyway, at ${pageOf(core, webhook)}.`;
  await alert(tx, {
    agentId: webhook.agentId,
    chatId,
    type: 'failure',
    what: 'missed a webhook delivery',
    text,
  });
}

async function isFirstToday(
  tx: Tx,
  core: Core,
  { id }: Webhook,
  column: 'waitNoticedOn' | 'errorNoticedOn',
): Promise<boolean> {
  const { start } = periodAround('day', core.timeZone(), tx.now);
  const { numUpdatedRows } = await tx.sql
    .updateTable('webhooks')
    .set(column, start)
    .where('id', '=', id)
    .where(column, 'is distinct from', start)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

function pageOf(core: Core, { id }: Webhook): string {
  return `${core.url()}/webhooks/${id}`;
}
