import {
  type FetchMessageObject,
  ImapFlow,
  type ImapFlowError,
  type MailboxObject,
  type SearchObject,
} from 'imapflow';
import { MINUTE_MS } from '../../../base/clock.ts';
import { ChannelError } from '../channel.ts';
import type { Server } from './account.ts';

/** Finds a mail again, even after the server has renumbered the folder. */
export interface Locator {
  validity: string;
  uid: number;
  messageId: string;
}

/** A mail in the folder, of which nothing has been read yet. */
export interface Stored {
  locator: Locator;
  size: number;
  arrivedAt: number;
  /** As its sender claims. */
  writtenAt: number;
  /** Gives nothing if it has been deleted. */
  read(maxBytes: number): Promise<Buffer | undefined>;
}

const LISTED = { uid: true, size: true, internalDate: true, envelope: true };

/** Opens the folder for as long as the work takes. It is only read, so no mail is marked or moved. */
export async function withMailbox<Result>(
  server: Server,
  signal: AbortSignal,
  work: (mailbox: Mailbox) => Promise<Result>,
): Promise<Result> {
  const client = new ImapFlow({
    host: server.host,
    port: server.port,
    auth: server.login,
    secure: server.security === 'tls',
    doSTARTTLS: server.security === 'starttls',
    tls: await server.tlsOptions(),
    proxy: server.proxy()?.href,
    logger: false,
    autoIdleDelay: 50,
    // Routers forget a silent connection. A server without IDLE is asked this often.
    maxIdleTime: 2 * MINUTE_MS,
  });
  const close = (): void => client.close();
  // Each failure also closes the connection and rejects the command under way.
  client.on('error', close);
  signal.addEventListener('abort', close);

  try {
    if (signal.aborted) throw server.unreachable('it was given up');
    await explained(server, client.connect());
    const folder = await explained(server, client.mailboxOpen(server.folder, { readOnly: true }));
    return await work(new Mailbox(server, client, folder));
  } finally {
    signal.removeEventListener('abort', close);
    close();
  }
}

export class Mailbox {
  readonly validity: string;
  /** As the folder was when it was opened. */
  readonly lastUid: number;
  readonly #count: number;
  #hasNews = false;
  #wake = (): void => {};

  constructor(
    private readonly server: Server,
    private readonly client: ImapFlow,
    folder: MailboxObject,
  ) {
    this.validity = String(folder.uidValidity);
    this.lastUid = folder.uidNext - 1;
    this.#count = folder.exists;

    const onNews = (): void => {
      this.#hasNews = true;
      this.#wake();
    };
    client.on('exists', onNews).on('close', onNews);
  }

  /** Waits until mail may have come since the last call. Says no once the connection has ended. */
  async hasNews(): Promise<boolean> {
    if (!this.#hasNews) await new Promise<void>((resolve) => (this.#wake = resolve));
    this.#hasNews = false;
    return this.client.usable;
  }

  /** The last of those that it held when it was opened. */
  async latest(count: number): Promise<Stored[]> {
    const all = this.#count > 0 ? await this.#list({ seq: `${Math.max(1, this.#count - count)}:*` }) : [];
    return all.filter(({ locator }) => locator.uid <= this.lastUid);
  }

  async after(uid: number): Promise<Stored[]> {
    // A range up to `*` always holds the last mail.
    return (await this.#list({ uid: `${uid + 1}:*` })).filter(({ locator }) => locator.uid > uid);
  }

  /** IMAP compares only days. */
  since(time: number): Promise<Stored[]> {
    return this.#list({ since: new Date(time) });
  }

  async find({ validity, uid, messageId }: Locator): Promise<Stored | undefined> {
    if (validity === this.validity) return (await this.#list({ uid: String(uid) }))[0];
    return messageId ? (await this.#list({ header: { 'message-id': messageId } }))[0] : undefined;
  }

  async #list(query: SearchObject): Promise<Stored[]> {
    const uids = await this.#ask(this.client.search(query, { uid: true }));
    if (!uids) throw this.server.unreachable('the folder could not be searched');
    if (uids.length === 0) return [];

    uids.sort((a, b) => a - b);
    const mails = await this.#ask(this.client.fetchAll(`${uids[0]}:${uids.at(-1)}`, LISTED, { uid: true }));
    const byUid = new Map(mails.map((mail) => [mail.uid, this.#storedOf(mail)]));
    return uids.flatMap((uid) => byUid.get(uid) ?? []);
  }

  /** The library finds nothing on a connection that has ended, which must not pass for an empty folder. */
  async #ask<Result>(command: Promise<Result>): Promise<Result> {
    const result = await explained(this.server, command);
    if (!this.client.usable) throw this.server.unreachable('it was closed');
    return result;
  }

  #storedOf({ uid, size = 0, internalDate = '', envelope }: FetchMessageObject): Stored {
    const arrivedAt = new Date(internalDate).getTime() || 0;
    return {
      locator: { validity: this.validity, uid, messageId: envelope?.messageId ?? '' },
      size,
      arrivedAt,
      writtenAt: new Date(envelope?.date ?? '').getTime() || arrivedAt,
      read: async (maxLength) => {
        const mail = await this.#ask(this.client.fetchOne(uid, { source: { maxLength } }, { uid: true }));
        return mail ? mail.source : undefined;
      },
    };
  }
}

function explained<Result>(server: Server, command: Promise<Result>): Promise<Result> {
  return command.catch((error: ImapFlowError) => {
    const words = error.responseText ?? (error.message || `${error.code}`);
    if (error.authenticationFailed) throw server.loginRefused(words);
    if (!error.mailboxMissing) throw server.unreachable(words);
    throw new ChannelError(
      'refused',
      `The mailbox has no folder "${server.folder}". Correct ${server.variable}.`,
    );
  });
}
