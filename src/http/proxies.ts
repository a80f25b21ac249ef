import type { IncomingMessage } from 'node:http';
import ipaddr from 'ipaddr.js';
import { Fault } from '../base/errors.ts';

type Address = ipaddr.IPv4 | ipaddr.IPv6;
type Range = [Address, number];
type Request = Pick<IncomingMessage, 'headers'> & { socket: { remoteAddress?: string } };

/** The proxies that `--trust-proxy` names. What any other peer says about a request's origin is ignored. */
export class Proxies {
  readonly #ranges: Range[];

  constructor(trusted: string[]) {
    this.#ranges = trusted.map(parseRange);
  }

  /** Who sent the request: an IPv4 address, or an IPv6 network, since one household has a whole /64. */
  clientOf({ socket, headers }: Request): string {
    const hops = String(headers['x-forwarded-for'] ?? '').split(',');

    // Each proxy appends its peer, so only the entries that trusted ones wrote, from the right, can be believed.
    let client = parseAddress(socket.remoteAddress ?? '');
    while (client && this.#trusts(client)) {
      const peer = parseAddress(withoutPort(hops.pop()?.trim() ?? ''));
      if (!peer) break;
      client = peer;
    }

    return client instanceof ipaddr.IPv6
      ? `${new ipaddr.IPv6([...client.parts.slice(0, 4), 0, 0, 0, 0])}/64`
      : String(client ?? 'unknown');
  }

  /** Whether a trusted proxy says that the browser came over TLS. */
  saysHttps({ socket, headers }: Request): boolean {
    const peer = parseAddress(socket.remoteAddress ?? '');
    return !!peer && this.#trusts(peer) && /^https\b/i.test(String(headers['x-forwarded-proto']));
  }

  #trusts(address: Address): boolean {
    return this.#ranges.some((range) => range[0].kind() === address.kind() && address.match(range));
  }
}

function withoutPort(hop: string): string {
  return hop.match(/^\[(.*)\](?::\d+)?$/)?.[1] ?? hop.match(/^([\d.]+):\d+$/)?.[1] ?? hop;
}

/** Strict, since the library alone would read "1" as 0.0.0.1. */
function parseAddress(text: string): Address | undefined {
  const isAddress = ipaddr.IPv4.isValidFourPartDecimal(text) || ipaddr.IPv6.isValid(text);
  return isAddress ? ipaddr.process(text) : undefined;
}

function parseRange(text: string): Range {
  const [, base = '', bits] = text.match(/^([^/]*)(?:\/(\d+))?$/) ?? [];
  const address = parseAddress(base);
  const width = address?.kind() === 'ipv4' ? 32 : 128;
  const prefix = Number(bits ?? width);
  if (address && prefix <= width) return [address, prefix];

  const message = `--trust-proxy takes addresses or ranges, such as 127.0.0.1,::1 or 10.0.0.0/8, not "${text}".`;
  throw new Fault('invalid', 'invalid_option', message);
}
