import { STATUS_CODES } from 'node:http';
import { SECOND_MS } from '../../base/clock.ts';
import { codeOf, Fault } from '../../base/errors.ts';
import { withLocalTimes } from '../../base/time-zone.ts';
import { isUrl } from '../../book/references.ts';
import type { Core } from '../../core/core.ts';
import type { Carrier, Parcel, Refusal } from '../../core/outbox/carrier.ts';
import type { Reach } from '../channels/index.ts';
import { describeAddress, destinationOf } from './address.ts';
import { payloadOf, SECRET_VARIABLE } from './formats.ts';

const TIMEOUT_MS = 15 * SECOND_MS;
/** They refuse this one message, or any for good. Other statuses may pass, or be mended in `.env`. */
const FINAL_STATUSES = [400, 410, 413, 422];

export function notifyCarrier(core: Core, people: Reach): Carrier {
  return {
    serves: (address) => /^[$@]/.test(address) || isUrl(address),
    describe: describeAddress,
    async send(parcel, signal) {
      const { notify } = core.agents.require(parcel.agentId).definition;
      if (!notify.some(({ address }) => address === parcel.address)) {
        return { error: 'The book no longer names this address.', isFinal: true };
      }
      return send(core, people, parcel, signal);
    },
  };
}

/** One try. Resolves to nothing if it arrived. */
export async function send(
  deps: Core,
  people: Reach,
  parcel: Parcel,
  stopping?: AbortSignal,
): Promise<Refusal | undefined> {
  if (parcel.address.startsWith('@')) return people.forward(parcel);

  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const signal = stopping ? AbortSignal.any([stopping, timeout]) : timeout;
    const response = await request(deps, parcel, signal);
    await response.body?.cancel().catch(() => {});
    return response.ok ? undefined : refusalOf(response, deps.db.now());
  } catch (error) {
    if (error instanceof Fault) return { error: error.message };
    if (timeout.aborted) return { error: `It gave no answer in ${TIMEOUT_MS / SECOND_MS} seconds.` };

    const code = error instanceof Error && codeOf(error.cause);
    return { error: `It cannot be reached${code ? ` (${code})` : ''}. Check the address and the network.` };
  }
}

function request(deps: Core, parcel: Parcel, signal: AbortSignal): Promise<Response> {
  const { notification, createdAt } = parcel;
  const env = deps.config.environment();
  const { url, format, authorization } = destinationOf(parcel.address, env);

  const { id, slug, name } = deps.agents.require(parcel.agentId);
  const link = notification.chatId ? `${deps.url()}/chats/${notification.chatId}` : deps.url();
  const text =
    notification.type === 'hold' ? withLocalTimes(notification.text, deps.timeZone()) : notification.text;
  const letter = { ...notification, text, id: parcel.id, agent: { id, slug, name }, link, createdAt };
  const signing = { now: deps.db.now(), secret: env[SECRET_VARIABLE] };
  const { body, headers, query = {} } = payloadOf(format, letter, signing);

  for (const [key, value] of Object.entries(query)) url.searchParams.set(key, value);
  return deps.outbound.fetch(url, {
    method: 'POST',
    headers: { 'user-agent': 'Retinue', ...headers, ...(authorization && { authorization }) },
    body,
    redirect: 'manual',
    signal,
  });
}

function refusalOf({ status, headers }: Response, now: number): Refusal {
  const answer = `${status} ${STATUS_CODES[status] ?? ''}`.trim();
  const asked = headers.get('retry-after') ?? '';
  const retryAt = /^\d+(\.\d+)?$/.test(asked) ? now + Number(asked) * SECOND_MS : Date.parse(asked);

  return {
    error: `It answered ${answer}.${adviceFor(status)}`,
    isFinal: FINAL_STATUSES.includes(status),
    retryAt: Number.isNaN(retryAt) ? undefined : Math.ceil(retryAt),
  };
}

function adviceFor(status: number): string {
  if (status < 400) return ' Redirects are not followed: use the address that it leads to.';
  if (status === 400) {
    return ' If it expects another format, add "?format=slack", "discord", "teams" or "ntfy" to the URL.';
  }
  return [401, 403, 404, 410].includes(status) ? ' Check that the address is right and not revoked.' : '';
}
