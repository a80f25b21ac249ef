import { SECOND_MS, systemClock } from '../../base/clock.ts';
import { paragraphs } from '../../base/text.ts';
import { bytesPathOf, findFile } from '../../core/chats/files.ts';
import type { Core } from '../../core/core.ts';
import type { Parcel, Refusal } from '../../core/outbox/carrier.ts';
import { renew } from '../../core/outbox/outbox.ts';
import { maySeeAgent } from '../../core/people/access.ts';
import type { Tx } from '../../db/database.ts';
import { type Bot, ChannelError, type Letter } from './channel.ts';
import { dropDraft, restingDraft } from './drafts.ts';
import { headingAt } from './headings.ts';
import type { Content, StoredLetter } from './letters.ts';
import { personWhere } from './pairings.ts';

/** The first, and one repeat. */
const MAX_UNSURE_SENDS = 2;
const SEND_TIMEOUT_MS = 120 * SECOND_MS;
const RENEW_EVERY_MS = 10 * SECOND_MS;
/** A send that is cut off may have to be repeated, so a server that stops gives it a moment. */
const GRACE_MS = 3 * SECOND_MS;

const TWICE_UNSURE = 'It was sent twice with no answer, so it may have arrived, and was not sent again.';

/** One try at a letter. Each part is recorded as it arrives, and the next try goes on from there. */
export class Sending {
  readonly #content: Content;

  constructor(
    private readonly core: Core,
    private readonly bot: Bot,
    private readonly parcel: Parcel,
    private readonly stored: StoredLetter,
    private readonly stopping: AbortSignal,
  ) {
    this.#content = JSON.parse(stored.content);
  }

  async run(): Promise<void> {
    const { closes } = this.#content;
    await this.#checkReader();
    if (closes) return this.#takeButtonsAway(closes);

    const parts = this.bot.compose(await this.#letter());
    for (const [at, part] of parts.entries()) {
      if (at < this.stored.sentParts) continue;
      if (this.stopping.aborted) throw new ChannelError('refused', 'The server was stopped.');

      const messageId = (at === 0 && (await this.#replaceDraft(part))) || (await this.#send(part));
      await this.core.db.write((tx) => this.#record(tx, at + 1, messageId));
    }
  }

  /** Access is looked at again now, since a letter may have waited for days. */
  async #checkReader(): Promise<void> {
    const { db, agents } = this.core;
    if (this.stored.pairingId === null) return;

    const user = (await personWhere(db, { id: this.stored.pairingId }))?.user;
    if (!user) throw new ChannelError('final', 'The pairing was revoked.');

    const isAllowed = this.#content.isForAdmins
      ? user.role === 'admin'
      : maySeeAgent(user, agents.find(this.parcel.agentId));
    if (!isAllowed) throw new ChannelError('final', `${user.name} may no longer read it.`);
  }

  async #letter(): Promise<Letter> {
    const { db, config } = this.core;
    const { title, text, fileIds = [], buttons = [] } = this.#content;

    const files: Letter['files'] = [];
    for (const id of fileIds) {
      const file = await findFile(db, id);
      if (!file) throw new ChannelError('final', 'Its chat was deleted, with its files.');
      files.push({ ...file, path: bytesPathOf(config.dataDir, file) });
    }
    return { id: this.stored.id, title, heading: await headingAt(db, this.stored), text, files, buttons };
  }

  async #replaceDraft(part: unknown): Promise<string | null> {
    const { draftOf, text } = this.#content;
    const messageId = draftOf && text.trim() && (await restingDraft(this.core.db, draftOf, this.stopping));
    return messageId && (await this.#edit(messageId, part)) ? messageId : null;
  }

  async #takeButtonsAway(id: string): Promise<void> {
    const { db } = this.core;
    const prompt = await db.sql.selectFrom('prompts').selectAll().where('id', '=', id).executeTakeFirst();

    if (prompt?.messageId) {
      const letter = await this.#letter();
      const partsOf = (text: string): unknown[] => this.bot.compose({ ...letter, text });
      const settled = partsOf(paragraphs(prompt.text, letter.text));
      const hasRoom = settled.length === partsOf(prompt.text).length;
      await this.#edit(prompt.messageId, (hasRoom ? settled : partsOf(prompt.text)).at(-1));
    }
    await db.write((tx) => tx.sql.deleteFrom('prompts').where('id', '=', id).execute());
  }

  /** Says no if the message cannot be edited, as when it was deleted. An edit may be repeated freely. */
  async #edit(messageId: string, part: unknown): Promise<boolean> {
    try {
      await this.#call(async (signal) => this.bot.edit?.(this.stored.place, messageId, part, signal));
      return true;
    } catch (error) {
      if (error instanceof ChannelError && error.kind === 'final') return false;
      throw error;
    }
  }

  /** A send is counted before it begins, so that one which a crash cuts off is counted too. */
  async #send(part: unknown): Promise<string> {
    const { db } = this.core;
    const earlier = this.stored.unsureSends;

    if (earlier >= MAX_UNSURE_SENDS) {
      // An admin who then tries it again means it.
      await db.write((tx) => this.#update(tx, { unsureSends: 0 }));
      throw new ChannelError('final', TWICE_UNSURE);
    }

    await db.write(async (tx) => {
      if (!(await renew(tx, this.parcel)))
        throw new ChannelError('refused', 'Another node has taken it over.');
      await this.#update(tx, { unsureSends: earlier + 1 });
    });

    try {
      return await this.#call((signal) => this.bot.send(this.stored.place, part, signal));
    } catch (error) {
      const isUnsent = error instanceof ChannelError && error.kind !== 'unsure';
      if (isUnsent) await db.write((tx) => this.#update(tx, { unsureSends: earlier }));
      throw error;
    }
  }

  /** An upload can outlast the delivery's lease, which is therefore renewed meanwhile. */
  async #call<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const { db, log } = this.core;
    const cutOff = new AbortController();
    const timers = [systemClock.after(SEND_TIMEOUT_MS, () => cutOff.abort())];
    const onStop = (): unknown => timers.push(systemClock.after(GRACE_MS, () => cutOff.abort()));
    const renewal = setInterval(() => {
      db.write((tx) => renew(tx, this.parcel)).catch((error) => log.warn('A lease was not renewed', error));
    }, RENEW_EVERY_MS);

    if (this.stopping.aborted) onStop();
    this.stopping.addEventListener('abort', onStop);
    try {
      return await work(cutOff.signal);
    } finally {
      this.stopping.removeEventListener('abort', onStop);
      clearInterval(renewal);
      for (const cancel of timers) cancel();
    }
  }

  async #record(tx: Tx, sentParts: number, messageId: string): Promise<void> {
    const { draftOf, buttons } = this.#content;
    await this.#update(tx, { sentParts, unsureSends: 0 });

    if (draftOf) await dropDraft(tx, draftOf);
    if (buttons)
      await tx.sql.updateTable('prompts').set({ messageId }).where('id', '=', this.stored.id).execute();
  }

  async #update(tx: Tx, changes: Partial<StoredLetter>): Promise<void> {
    await tx.sql.updateTable('letters').set(changes).where('id', '=', this.stored.id).execute();
    Object.assign(this.stored, changes);
  }
}

export function refusalOf({ kind, message, retryAfterMs }: ChannelError, now: number): Refusal {
  return { error: message, isFinal: kind === 'final', retryAt: retryAfterMs && now + retryAfterMs };
}
