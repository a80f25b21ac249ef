import type { Core } from '../../core/core.ts';
import type { User } from '../../core/people/users.ts';
import type { Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';
import type { Destination } from './bindings.ts';
import { type Content, postLetter } from './letters.ts';

/** A letter with buttons, which is remembered until they have gone dead. */
export interface Prompt extends Destination {
  /** Its letter's. */
  id: string;
  /** `KIND:ID` of what it asks about. */
  subject: string;
  text: string;
  /** That of the part with the buttons, once it is sent. */
  messageId: string | null;
}

declare module '../../db/tables.ts' {
  interface Tables {
    prompts: Prompt;
  }
}

/** What a press does to one kind of subject. It returns a sentence for the person, or refuses with a `Fault`. */
export type Answerer = (tx: Tx, core: Core, user: User, id: string, choice: string) => Promise<string>;

/** `choices` are labels by the short word that the subject's `Answerer` is given. */
export async function ask(
  tx: Tx,
  to: Destination,
  subject: string,
  content: Content,
  choices: Record<string, string>,
): Promise<void> {
  const buttons = Object.entries(choices).map(([choice, label]) => ({
    label,
    value: `${subject}:${choice}`,
  }));
  const id = await postLetter(tx, to, { ...content, buttons });

  const { agentId, botId, place, pairingId } = to;
  await tx.sql
    .insertInto('prompts')
    .values({ id, subject, agentId, botId, place, pairingId, text: content.text, messageId: null })
    .execute();
}

/** Those at a place whose subject begins so, the latest first. A reply to a person's own counts from any place. */
export function promptsAt(
  { sql }: Reader,
  at: Destination,
  kind: string,
  repliesTo?: string,
): Promise<Prompt[]> {
  const { botId, place, pairingId } = at;
  const ways = [{ place }, ...(pairingId && repliesTo ? [{ pairingId, messageId: repliesTo }] : [])];

  return sql
    .selectFrom('prompts')
    .selectAll()
    .where('botId', '=', botId)
    .where((eb) => eb.or(ways.map((way) => eb.and(way))))
    .where('subject', 'like', `${kind}%`)
    .orderBy('id', 'desc')
    .execute();
}

/** Replaces the buttons with the outcome, wherever they were sent. The outbox does that after it has sent them. */
export async function settle(tx: Tx, subject: string, outcome: string): Promise<void> {
  const prompts = await tx.sql.selectFrom('prompts').selectAll().where('subject', '=', subject).execute();
  for (const prompt of prompts) {
    await postLetter(tx, prompt, { title: 'The outcome of a request', text: outcome, closes: prompt.id });
  }
}
