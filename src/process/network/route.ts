import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { networkInterfaces } from 'node:os';
import { bareHost, isLocalHost, isPublicAddress } from '../../base/address.ts';
import { codeOf } from '../../base/errors.ts';
import { type Door, hostsThrough } from './door.ts';
import { type Destination, destinationOf, reachOf } from './hosts.ts';

export type Route =
  /** Only these addresses were judged, so the name must not be looked up again. */
  | { type: 'direct'; addresses: LookupAddress[] }
  | { type: 'proxied'; proxy: URL }
  | { type: 'closed'; status: 403 | 502; reason: string };

/** Decides whether a program may reach a URL's server, and by which way. It may wait for a person. */
export async function routeTo(door: Door, url: URL, gaveUp: AbortSignal): Promise<Route> {
  const destination = destinationOf(url);
  const { host } = destination;
  const reach = reachOf(hostsThrough(door), destination);

  if (reach !== 'anywhere' && isLocalHost(host)) return refusePrivate(door, destination);

  // Asking comes before the lookup, since a name that is looked up can itself carry data away.
  if (!reach) {
    const isIdle = reachOf(door.idleHosts ?? [], destination);
    const reason = isIdle ? notNamed(host) : await door.keeper.ask(host, gaveUp);
    if (reason) return { type: 'closed', status: 403, reason };
  }

  const proxy = door.outbound.proxyFor(url);
  let addresses: LookupAddress[] = [];
  try {
    addresses = await lookup(bareHost(host), { all: true });
  } catch (error) {
    // Behind a proxy, it is often only the proxy that can look up the outside.
    if (!proxy) return { type: 'closed', status: 502, reason: `${host} was not found (${codeOf(error)}).` };
  }

  if (reach !== 'anywhere' && !addresses.every(isOutside)) return refusePrivate(door, destination);
  return proxy ? { type: 'proxied', proxy } : { type: 'direct', addresses };
}

export function notNamed(host: string): string {
  return `The agent may not reach ${host}. To allow it, add "NETWORK ${host}" to its book.`;
}

function refusePrivate({ keeper }: Door, { host, port }: Destination): Route {
  const reason = `The agent may not reach ${host}:${port}, which is on this machine or a private network. To allow it, add "NETWORK ${host}:${port}" to its book.`;
  keeper.record(reason);
  return { type: 'closed', status: 403, reason };
}

/** This machine's own public address leads to its services from behind its firewall. */
function isOutside({ address }: LookupAddress): boolean {
  const own = Object.values(networkInterfaces()).flatMap((each) => each ?? []);
  return isPublicAddress(address) && !own.some((each) => each.address === address.replace(/^::ffff:/, ''));
}
