import { hash } from 'node:crypto';
import PostalMime, { type Attachment, type Email } from 'postal-mime';
import { type Clock, DAY_MS, HOUR_MS } from '../../../base/clock.ts';
import { paragraphs, storable } from '../../../base/text.ts';
import type { Inbox, Incoming } from '../channel.ts';
import { codeIn } from '../pairings.ts';
import { isAutomatic, senderOf } from './headers.ts';
import type { Stored } from './imap.ts';
import { Tally } from './tally.ts';
import { carries, type Follows, homeFor, keyAt, locate, newKey, privateAddress } from './thread.ts';
import { wordsOf } from './words.ts';

/** No more is fetched of a mail whose sender is not proven. */
const PEEK_BYTES = 128 * 2 ** 10;
const CODE_WITHIN_CHARS = 4000;
export const MAX_MAIL_BYTES = 50 * 2 ** 20;
const MAX_IN_THREAD = 20;
const MAX_OF_PERSON = 200;

const UNREADABLE = 'That mail could not be read. It may be damaged, or larger than the limit of 50 MiB.';
const NO_LOOP =
  'to stop a possible loop. This mail was not read, and no other will be until that time is over. Send it again then, or write in the app.';

/** Decides what each mail is: a proven person's message, an offer of a pairing code, or nothing. */
export class Sorter {
  readonly #ofThread: Tally;
  readonly #ofPerson: Tally;
  readonly #unproven: Tally;

  constructor(
    private readonly own: string,
    clock: Clock,
  ) {
    this.#ofThread = new Tally(clock, HOUR_MS);
    this.#ofPerson = new Tally(clock, DAY_MS);
    this.#unproven = new Tally(clock, HOUR_MS);
  }

  async sort(stored: Stored, inbox: Inbox): Promise<Incoming | null> {
    const mail = await parse(await stored.read(PEEK_BYTES));
    const sender = mail && senderOf(mail);
    if (!mail || !sender || sender === this.own || isAutomatic(mail)) return null;

    const home = await inbox.homeOf(sender);
    if (home && carries(mail, keyAt(home))) return this.#proven(stored, mail, sender, keyAt(home));

    const code = this.#codeOf(mail);
    if (code) {
      const key = newKey();
      const { place, heading } = locate(mail, sender, key);
      const offer = {
        place,
        heading: JSON.stringify({ ...heading, isPairing: true }),
        text: code,
        files: [],
      };
      return { ...originOf(mail, sender, key, 'code'), ...offer, isUnproven: true };
    }
    return home && this.#unproven.add(sender) === 1 ? this.#warning(mail, sender, home) : null;
  }

  async #proven(stored: Stored, start: Email, sender: string, key: string): Promise<Incoming | null> {
    const { place, heading, beginsChat, follows, repliesTo } = locate(start, sender, key);
    const message = { ...originOf(start, sender, key, 'mail'), place, heading: JSON.stringify(heading) };
    const refuse = (refusal: string): Incoming => ({ ...message, text: '', files: [], refusal });

    // The first that is too many is told so. The next gets no answer, which ends any loop.
    const overInThread = this.#ofThread.add(place) - MAX_IN_THREAD;
    const overOfPerson = this.#ofPerson.add(sender) - MAX_OF_PERSON;
    if (overInThread > 1 || overOfPerson > 1) return null;
    if (overInThread === 1) return refuse(`A thread takes ${MAX_IN_THREAD} mails an hour, ${NO_LOOP}`);
    if (overOfPerson === 1) return refuse(`A person can send ${MAX_OF_PERSON} mails a day, ${NO_LOOP}`);

    if (stored.size > MAX_MAIL_BYTES) return refuse(UNREADABLE);
    const mail = stored.size > PEEK_BYTES ? await parse(await stored.read(MAX_MAIL_BYTES)) : start;
    const words = mail && this.#wordsOf(mail, follows);
    if (!mail || words === undefined) return refuse(UNREADABLE);

    const subject = beginsChat && follows !== 'unasked' && heading.subject;
    // The model is never shown the key, so it cannot give it away.
    const text = paragraphs(subject, words).replace(new RegExp(key, 'gi'), 'KEY');
    return { ...message, text: storable(text), repliesTo, files: filesOf(mail, stored) };
  }

  /** It goes to the person's home, and repeats nothing of a mail that anyone may have written. */
  #warning(mail: Email, sender: string, home: string): Incoming {
    const refusal = paragraphs(
      'A mail in your name was not read, because nothing proved that you sent it.',
      `If you did, send it again to your private address, ${privateAddress(this.own, keyAt(home))}, or as a reply to this mail. If you did not, there is nothing to do.`,
    );
    return { ...originOf(mail, sender, keyAt(home), 'warning'), place: home, text: '', files: [], refusal };
  }

  /** Anyone can cause this work, so it is done on little. */
  #codeOf(mail: Email): string | undefined {
    const html = mail.text?.trim() ? undefined : mail.html?.slice(0, CODE_WITHIN_CHARS);
    const [firstLine = ''] = (this.#wordsOf({ ...mail, html }, 'nothing') ?? '').split('\n', 1);
    return codeIn({ text: firstLine }) ?? codeIn({ text: mail.subject ?? '' });
  }

  /** HTML can be too long or too deep to be read, and one such mail must not hold up those behind it. */
  #wordsOf(mail: Email, follows: Follows): string | undefined {
    try {
      return wordsOf(mail, this.own, follows);
    } catch {
      return undefined;
    }
  }
}

/** Gives nothing for one that is gone or malformed. */
export async function parse(source: Buffer | undefined): Promise<Email | undefined> {
  return source && PostalMime.parse(source).catch(() => undefined);
}

export function bytesOf({ content }: Attachment): Uint8Array {
  return typeof content === 'string' ? Buffer.from(content) : new Uint8Array(content);
}

/** With `kind` in its key, a forgery cannot make the true mail of the same id pass for a repeat. */
function originOf(mail: Email, sender: string, key: string, kind: string) {
  const identity = mail.messageId || mail.headerLines.map(({ line }) => line).join('\n');
  return {
    key: hash('sha256', `${kind} ${sender} ${identity}`, 'base64url'),
    account: { id: sender, name: sender },
    audience: { kind: 'direct' as const, home: homeFor(sender, key) },
  };
}

function filesOf({ attachments }: Email, { locator }: Stored): Incoming['files'] {
  return attachments.flatMap((attachment, index) => {
    const { filename, mimeType } = attachment;
    if (/^application\/(x-)?(pkcs7|pgp)-signature$/.test(mimeType)) return [];

    const ending = { 'message/rfc822': 'eml', 'text/calendar': 'ics' }[mimeType] ?? mimeType.split('/')[1];
    const name = storable(filename || `attachment-${index + 1}.${ending}`);
    return { id: JSON.stringify({ ...locator, index }), name, size: bytesOf(attachment).length };
  });
}
