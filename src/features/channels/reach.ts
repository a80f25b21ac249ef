import { codeOf, Fault } from '../../base/errors.ts';
import type { Outbound } from '../../base/outbound.ts';
import { ChannelError } from './channel.ts';

/** With these, no connection was made, so nothing can have arrived. */
const UNCONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$|CERT/;

/** A request to the service of that title. If there is no answer, the error says whether it may have arrived. */
export async function reach(
  outbound: Outbound,
  title: string,
  url: string,
  init: RequestInit,
): Promise<Response> {
  try {
    return await outbound.fetch(url, { redirect: 'manual', ...init });
  } catch (error) {
    if (error instanceof Fault) throw new ChannelError('refused', error.message);

    // The error's own words may repeat the address, which may hold a token.
    const code = (error instanceof Error && codeOf(error.cause)) || 'no answer';
    const message = `${title} cannot be reached (${code}). Check the network and any proxy.`;
    throw new ChannelError(UNCONNECTED.test(code) ? 'refused' : 'unsure', message);
  }
}
