import type { Tx } from '../../db/database.ts';
import { hook } from '../../db/signals.ts';
import { addMessage } from '../chats/messages.ts';
import type { Notification } from './outbox.ts';
/** Something that an agent's admins should hear of, wherever they are. */
export interface Alert {
  agentId: string;
  type: Notification['type'];
  /** Completes "The agent …". */
  what: string;
  text: string;
  chatId: string;
}

export const alerted = hook<Alert>('alerted');

/** Something of the whole server, which the admins of every agent should hear of. */
export const serverAlerted = hook<Pick<Notification, 'type' | 'title' | 'text'>>('server-alerted');

/** Posts it as a notice in its chat, and lets `NOTIFY` pass it on. */
export async function alert(tx: Tx, given: Alert): Promise<void> {
  await addMessage(tx, { chatId: given.chatId, role: 'notice', text: given.text });
  await tx.fire(alerted, given);
}
