import { SECOND_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { download } from '../../documents/download.ts';
import { readDocument } from '../../documents/reader.ts';
import type { Door } from '../../process/network/door.ts';
import { routeTo } from '../../process/network/route.ts';

const LIMITS = { maxBytes: 25 * 2 ** 20, timeoutMs: 30 * SECOND_MS };

/** The text at an address. It and each redirect must be one that the agent's sandbox could reach. */
export async function fetchText(address: string, door: Door, signal: AbortSignal): Promise<string> {
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    throw new Fault(
      'invalid',
      'invalid_url',
      'That is no web address. Give one that begins with https:// or http://.',
    );
  }

  const { bytes, contentType, url } = await download(address, {
    ...LIMITS,
    signal,
    outbound: door.outbound,
    async routeOf(hop, stopped) {
      const route = await routeTo(door, hop, stopped);
      if (route.type === 'closed') throw new Fault('forbidden', 'host_refused', route.reason);
      return route;
    },
  });
  return readDocument(bytes, url.pathname, { contentType, url: url.href, signal });
}
