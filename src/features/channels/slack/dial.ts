import { isIP } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { type ClientOptions, WebSocket } from 'ws';
import { bareHost } from '../../../base/address.ts';
import { codeOf, Fault, messageOf } from '../../../base/errors.ts';
import type { Outbound } from '../../../base/outbound.ts';
import { tunnelTo } from '../../../process/network/onward.ts';
import { ChannelError } from '../channel.ts';

/** Begins a WebSocket by the server's own way out. It is `ws`, since Node's cannot drop a dead connection. */
export async function dial(outbound: Outbound, url: URL, signal: AbortSignal): Promise<WebSocket> {
  try {
    return new WebSocket(url, await optionsFor(outbound, new URL(url.href.replace(/^ws/, 'http')), signal));
  } catch (error) {
    throw unconnected(error);
  }
}

export function unconnected(error: unknown): ChannelError {
  if (error instanceof Fault) return new ChannelError('refused', error.message);

  const cause = codeOf(error) ?? messageOf(error);
  const remedy = 'Check the network, and that any proxy allows WebSockets.';
  return new ChannelError('refused', `The connection to Slack failed (${cause}). ${remedy}`);
}

async function optionsFor(outbound: Outbound, url: URL, signal: AbortSignal): Promise<ClientOptions> {
  const trust = await outbound.tlsOptionsFor(url);
  const proxy = outbound.proxyFor(url);
  if (!proxy) return trust as ClientOptions;

  const socket = await tunnelTo(url, { type: 'proxied', proxy }, signal);
  const host = bareHost(url.hostname);
  const secured = { socket, host, servername: isIP(host) ? undefined : host, ...trust };
  return {
    createConnection: () => (url.protocol === 'https:' ? connectTls(secured) : socket),
  } as ClientOptions;
}
