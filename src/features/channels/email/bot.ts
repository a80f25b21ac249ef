import type { Clock } from '../../../base/clock.ts';
import { type Bot, ChannelError, type Inbox, type IncomingFile, type Letter } from '../channel.ts';
import type { Account } from './account.ts';
import { compose } from './compose.ts';
import { type Locator, withMailbox } from './imap.ts';
import { bytesOf, MAX_MAIL_BYTES, parse, Sorter } from './incoming.ts';
import { withSmtp } from './smtp.ts';
import { addressAt, labelOf } from './thread.ts';
import { watch } from './watch.ts';

/** A letter is never split: it is its own one part. */
export class EmailBot implements Bot<Letter> {
  readonly id: string;
  readonly name: string;
  readonly pairingUrl: string;
  readonly answersStrangers = false;
  readonly #sorter: Sorter;

  constructor(
    private readonly account: Account,
    private readonly clock: Clock,
  ) {
    this.id = account.address;
    this.name = account.address;
    this.pairingUrl = `mailto:${encodeURIComponent(account.address).replace('%40', '@')}?subject=Pairing&body=`;
    this.#sorter = new Sorter(account.address, clock);
  }

  listen(inbox: Inbox, signal: AbortSignal): Promise<void> {
    return withMailbox(this.account.imap, signal, (mailbox) =>
      watch(mailbox, inbox, this.#sorter, this.clock),
    );
  }

  download({ id }: IncomingFile, signal: AbortSignal): Promise<Uint8Array> {
    const { index, ...locator }: Locator & { index: number } = JSON.parse(id);

    return withMailbox(this.account.imap, signal, async (mailbox) => {
      const stored = await mailbox.find(locator);
      const attachment = (await parse(await stored?.read(MAX_MAIL_BYTES)))?.attachments[index];
      if (attachment) return bytesOf(attachment);
      throw new ChannelError('final', 'Its mail is no longer in the mailbox. Send it again.');
    });
  }

  compose(letter: Letter): Letter[] {
    return [letter];
  }

  async send(place: string, letter: Letter, signal: AbortSignal): Promise<string> {
    const { address, smtp } = this.account;
    const mail = await compose(address, place, letter);
    await withSmtp(smtp, signal, (send) => send(address, addressAt(place), mail));
    return labelOf(letter);
  }
}
