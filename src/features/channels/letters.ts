import { clip } from '../../base/text.ts';
import { SERVICES, type ServiceName } from '../../book/definition.ts';
import { type Notification, postTo } from '../../core/outbox/outbox.ts';
import type { Tx } from '../../db/database.ts';
import type { Destination } from './bindings.ts';
import type { Button } from './channel.ts';

export interface Content {
  title: string;
  /** Markdown. */
  text: string;
  fileIds?: string[];
  buttons?: Button[];
  isForAdmins?: boolean;
  /** The turn whose draft it replaces. */
  draftOf?: string;
  /** The prompt whose buttons it takes away. Its text says how that was settled. */
  closes?: string;
}

/** What a delivery to a channel holds, and how far it has got. It goes when the delivery does. */
export interface StoredLetter extends Omit<Destination, 'agentId'> {
  id: string;
  /** JSON. */
  content: string;
  sentParts: number;
  /** Tries at the next part that were begun, and are not known to have failed. */
  unsureSends: number;
}

declare module '../../db/tables.ts' {
  interface Tables {
    letters: StoredLetter;
  }
}

/** As much as is shown of one that fails. */
const SUMMARY_CHARS = 500;

/** The outbox keeps the order of each address. */
export function addressOf({ botId, place }: Destination): string {
  return `channel:${botId}/${place}`;
}

/** That of an address, if it is a channel's. */
export function serviceAt(address: string): ServiceName | undefined {
  return SERVICES.find((service) => address.startsWith(`channel:${service}:`));
}

/** Puts a letter in the outbox, and returns its id. If it is given up, `chatId` is told. */
export async function postLetter(
  tx: Tx,
  to: Destination,
  content: Content,
  chatId: string | null = null,
): Promise<string> {
  const { agentId, botId, place, pairingId } = to;
  const text = clip(content.text, SUMMARY_CHARS);
  const summary: Notification = { type: 'message', title: content.title, text, chatId, turnId: null };
  const id = await postTo(tx, { agentId, address: addressOf(to) }, summary);

  await tx.sql
    .insertInto('letters')
    .values({ id, botId, place, pairingId, content: JSON.stringify(content), sentParts: 0, unsureSends: 0 })
    .execute();
  return id;
}

/** Says something of the server's own, in plain text. */
export async function tell(tx: Tx, to: Destination, text: string): Promise<void> {
  await postLetter(tx, to, { title: 'A message from Retinue', text: literal(text) });
}

/** Markdown that shows exactly this text. */
export function literal(text: string): string {
  return text.replace(/[\\`*_~[\]<>&#|]/g, '\\$&');
}
