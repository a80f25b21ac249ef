import { codeOf, Fault } from '../../base/errors.ts';
import type { Outbound } from '../../base/outbound.ts';
import { ChannelError } from './channel.ts';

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
    const cause = error instanceof Error ? error.cause : undefined;
    const code = codeOf(cause) ?? 'no answer';
    const message = `${title} cannot be reached (${code}). Check the network and any proxy.`;
    throw new ChannelError(isUnconnected(cause) ? 'refused' : 'unsure', message);
  }
}

/** Then nothing can have arrived. Of a host with several addresses, Node reports the failure at each. */
function isUnconnected(cause: unknown): boolean {
  if (cause instanceof AggregateError) return cause.errors.every(isUnconnected);
  return UNCONNECTED.test(codeOf(cause) ?? '') || Object(cause).syscall === 'connect';
}
