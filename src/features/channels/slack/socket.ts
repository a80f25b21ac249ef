import { z } from 'zod';
import { SECOND_MS, sleep } from '../../../base/clock.ts';
import type { Access } from '../channel.ts';
import { within } from '../within.ts';
import type { WebApi } from './api.ts';
import { dial } from './dial.ts';
import { Link } from './link.ts';

const CONNECT_TIMEOUT_MS = 20 * SECOND_MS;
/** For a server that asks for another connection as soon as it has one. */
const SHORTEST_LIFE_MS = SECOND_MS;

const Opened = z.object({ url: z.url({ protocol: /^wss?$/ }) });

interface Receiver {
  /** Says whether it has caught up. If so, it is not called for a connection that takes over, since that misses nothing. */
  connected(): Promise<boolean>;
  /** Once it resolves, Slack is told that the payload has arrived. */
  take(payload: unknown): Promise<void>;
}

/** An address is good for one connection. */
export async function socketUrlOf(api: WebApi, signal: AbortSignal): Promise<URL> {
  return new URL((await api.call('apps.connections.open', {}, Opened, signal)).url);
}

/** Socket Mode. When Slack asks for a new connection, the old one is heard until the new one is ready. */
export async function listen(
  api: WebApi,
  { outbound, clock }: Access,
  receiver: Receiver,
  signal: AbortSignal,
): Promise<void> {
  const links: Link[] = [];
  let hasCaughtUp = false;

  const connect = async (limited: AbortSignal): Promise<Link> => {
    const socket = await dial(outbound, await socketUrlOf(api, limited), limited);
    const link = new Link(socket, clock, receiver.take);
    links.push(link);
    await link.greeted(limited);
    return link;
  };

  try {
    while (!signal.aborted) {
      const link = await within(CONNECT_TIMEOUT_MS, signal, connect);
      const bornAt = clock.now();
      if (links.length > 1) await links.shift()?.close();
      if (!hasCaughtUp) hasCaughtUp = await receiver.connected();

      if ((await link.ended(signal)) === 'closed') return;
      if (clock.now() - bornAt < SHORTEST_LIFE_MS) await sleep(clock, SHORTEST_LIFE_MS, signal);
    }
  } finally {
    await Promise.all(links.map((link) => link.close()));
  }
}
