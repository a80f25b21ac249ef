import type { ServerResponse } from 'node:http';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { SECOND_MS, sleep } from '../../base/clock.ts';
import type { Core } from '../../core/core.ts';
import { EventStream } from '../../http/event-stream.ts';
import type { HttpContext } from '../../http/route.ts';
import { lateErrorBody } from './errors.ts';
import type { Pending } from './pending.ts';
import type { ServerEvent, Wording } from './protocol.ts';

/** The first byte fixes the status at 200, so it is put off for nearly the minute that proxies allow. */
const FIRST_KEEP_ALIVE_MS = 45 * SECOND_MS;
const KEEP_ALIVE_MS = 15 * SECOND_MS;
/** A stream opens with its first text, or else after this, so that a quick failure still gets a status of its own. */
const OPEN_AFTER_MS = 2 * SECOND_MS;

interface Delivery {
  c: HttpContext;
  pending: Pending;
  wording: Wording;
  /** The client hung up, or its access was revoked. */
  unwanted: AbortSignal;
}

/** The whole answer at once. Through a long wait it sends white space, which JSON allows before a value. */
export async function sendWhole(
  { clock, log }: Core,
  { c, pending, wording, unwanted }: Delivery,
): Promise<Response> {
  const body = pending.answer(unwanted).then(wording.whole);

  const endsWithin = (ms: number): Promise<unknown> =>
    Promise.race([body.catch(() => true), sleep(clock, ms, unwanted).then(() => unwanted.aborted)]);
  if (await endsWithin(FIRST_KEEP_ALIVE_MS)) return c.json(await body, 200, { 'cache-control': 'no-store' });

  const outgoing = c.env.outgoing as ServerResponse;
  outgoing.writeHead(200, {
    'content-type': 'application/json',
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
    ...pending.headers,
  });
  do outgoing.write('\n');
  while (!(await endsWithin(KEEP_ALIVE_MS)));

  outgoing.end(JSON.stringify(await body.catch((error) => lateErrorBody(log, error))));
  return RESPONSE_ALREADY_SENT;
}

export async function sendStream(
  { clock, log }: Core,
  { c, pending, wording, unwanted }: Delivery,
): Promise<Response> {
  let stream: EventStream | undefined;

  const open = (): EventStream => {
    if (stream) return stream;
    stream = new EventStream(c, pending.headers);
    for (const event of wording.opening()) stream.send(event);
    return stream;
  };
  // A protocol may number its events, so they are worded only after the opening.
  const send = (word: () => ServerEvent[]): void => {
    const opened = open();
    for (const event of word()) opened.send(event);
  };
  const cancelTimer = clock.after(OPEN_AFTER_MS, open);

  try {
    const answer = await pending.answer(unwanted, (text) => send(() => wording.delta(text)));
    send(() => wording.closing(answer));
  } catch (error) {
    if (!stream) throw error;
    send(() => wording.failure(lateErrorBody(log, error)));
  } finally {
    cancelTimer();
  }

  open().end();
  return open().response;
}
