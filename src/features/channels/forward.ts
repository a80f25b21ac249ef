import { paragraphs } from '../../base/text.ts';
import { withLocalTimes } from '../../base/time-zone.ts';
import { filesOfReply } from '../../core/chats/files.ts';
import type { Core } from '../../core/core.ts';
import type { Parcel, Refusal } from '../../core/outbox/carrier.ts';
import { remove } from '../../core/outbox/outbox.ts';
import { userNamed } from '../../core/people/roster.ts';
import { findTurn } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';
import { bindingOf, homesOf, nearest } from './bindings.ts';
import { literal, postLetter } from './letters.ts';

/** Turns a notification for `@name` into letters, in one transaction. The name is looked up at each try. */
export async function forward(tx: Tx, core: Core, parcel: Parcel): Promise<Refusal | undefined> {
  const { type, title, text, chatId, turnId } = parcel.notification;
  const name = parcel.address.slice(1);

  const user = await userNamed(tx, name);
  if (!user) return { error: `There is no user "${name}". Add them, or correct the NOTIFY line.` };

  const homes = nearest(await homesOf(tx, core.agents), user.id, [parcel.agentId], true);
  if (homes.length === 0) {
    return { error: `${name} is not paired with any bot. Make a code with: retinue pair "${name}"` };
  }

  // A trial is in no outbox. Anything else that is gone from it was forwarded by another node.
  if (!(await remove(tx, parcel.id)) && type !== 'trial') return undefined;
  // An admin has had it already, with its buttons.
  if ((type === 'approval' || type === 'question') && user.role === 'admin') return undefined;

  const turn = type === 'report' || type === 'failure' ? await findTurn(tx, turnId ?? '') : undefined;
  const answeredAt = turn && (await bindingOf(tx, turn.replyChatId));
  const heading = !text.startsWith(title) && `**${literal(title)}**`;
  const body = type === 'report' ? text : literal(withLocalTimes(text, user.timeZone ?? core.timeZone()));
  const content = {
    title,
    text: paragraphs(heading, body),
    fileIds: turn && (await filesOfReply(tx, turn)).map(({ id }) => id),
  };

  for (const home of homes) {
    const hasIt = answeredAt?.pairingId === home.pairingId && !turn?.isQuiet;
    if (!hasIt) await postLetter(tx, home, content, chatId);
  }
  return undefined;
}
