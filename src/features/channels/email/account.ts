import { bareHost, isLoopbackHost } from '../../../base/address.ts';
import type { Outbound } from '../../../base/outbound.ts';
import { clip, printable } from '../../../base/text.ts';
import { type Access, ChannelError } from '../channel.ts';
import { plainAddress } from './headers.ts';

export interface Account {
  address: string;
  imap: Server;
  smtp: Server;
}

const PORTS: Record<string, number> = { 'imap:': 143, 'imaps:': 993, 'smtp:': 587, 'smtps:': 465 };

export function accountOf({ variables, outbound }: Access): Account {
  const imap = new Server('imap', variables[0], outbound);
  const smtp = new Server('smtp', variables[1], outbound);

  const names = smtp.from === undefined ? [imap.login?.user, smtp.login?.user] : [smtp.from];
  const address = names.map(plainAddress).find(Boolean);
  if (address) return { address, imap, smtp };
  throw new ChannelError(
    'refused',
    `The mailbox's address is not known. End ${smtp.variable} with ?from=ADDRESS.`,
  );
}

/** A mail server, as one variable of the book's line names it. */
export class Server {
  readonly variable: string;
  readonly host: string;
  readonly port: number;
  /** A password never leaves this machine in the clear. */
  readonly security: 'tls' | 'starttls' | 'none';
  readonly login: { user: string; pass: string } | undefined;
  readonly folder: string;
  readonly from: string | undefined;
  /** What the rules for proxies and authorities know it as. */
  readonly origin: URL;

  constructor(
    scheme: 'imap' | 'smtp',
    { name, value } = { name: '', value: '' },
    private readonly outbound: Outbound,
  ) {
    this.variable = name;
    try {
      const url = new URL(value);
      const isTls = url.protocol === `${scheme}s:`;
      // Otherwise a part of the password has been read as the host.
      const isWhole = !`${url.pathname}${url.search.replace(/^\?from=[^@]+@/, '')}${url.hash}`.includes('@');
      if (!isWhole || !(isTls || url.protocol === `${scheme}:`)) throw new URIError();

      this.port = Number(url.port || PORTS[url.protocol]);
      this.origin = new URL(`https://${url.hostname}:${this.port}`);
      this.host = bareHost(this.origin.hostname);
      this.security = isTls ? 'tls' : isLoopbackHost(this.host) ? 'none' : 'starttls';

      const [user, pass] = [decodeURIComponent(url.username), decodeURIComponent(url.password)];
      if (scheme === 'imap' && !(user && pass)) throw new URIError();
      this.login = user ? { user, pass } : undefined;
      this.folder = decodeURIComponent(url.pathname.slice(1)) || 'INBOX';
      this.from = url.searchParams.get('from')?.replaceAll(' ', '+');
    } catch {
      throw new ChannelError(
        'refused',
        `${name} must look like ${scheme}s://USER:PASSWORD@HOST. Write / ? # % in a password as %2F %3F %23 %25.`,
      );
    }
  }

  proxy(): URL | undefined {
    return this.outbound.proxyFor(this.origin);
  }

  tlsOptions(): ReturnType<Outbound['tlsOptionsFor']> {
    return this.outbound.tlsOptionsFor(this.origin);
  }

  loginRefused(words: string): ChannelError {
    const remedy = 'Check the user and the password. Many providers take only an app password.';
    return new ChannelError(
      'refused',
      `${this.host} refuses the login in ${this.variable} (${this.quote(words)}). ${remedy}`,
    );
  }

  unreachable(words: string): ChannelError {
    const remedy = /certificate/i.test(words)
      ? 'If its authority is your own, name that in NODE_EXTRA_CA_CERTS.'
      : /TLS|SSL/.test(words)
        ? `TLS is required. Check that the scheme and the port in ${this.variable} belong together.`
        : `Check ${this.variable} and the network.`;
    return new ChannelError(
      'refused',
      `The connection to ${this.host}:${this.port} failed (${this.quote(words)}). ${remedy}`,
    );
  }

  /** What the server or a library said, fit to be shown. */
  quote(words: string): string {
    const hidden = this.login?.pass ? words.replaceAll(this.login.pass, '…') : words;
    return clip(printable(hidden).replace(/\s+/g, ' ').trim().replace(/\.$/, ''), 200);
  }
}
