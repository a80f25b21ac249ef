import type { ServerResponse } from 'node:http';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { SECOND_MS, sleep } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import type { Core } from '../../core/core.ts';
import { awaitReply, type Reply } from '../../core/turns/reply.ts';
import type { Turn } from '../../core/turns/turn.ts';
import type { HttpContext } from '../../http/route.ts';
import { errorBody } from './errors.ts';

export const CHAT_HEADER = 'X-Retinue-Chat';

/** The first byte fixes the status at 200, so it is put off for nearly the minute that proxies allow. */
const FIRST_KEEP_ALIVE_MS = 45 * SECOND_MS;
const KEEP_ALIVE_MS = 15 * SECOND_MS;

export interface Completion {
  c: HttpContext;
  turn: Turn;
  model: string;
  /** The client hung up, or its access was revoked. */
  unwanted: AbortSignal;
}

/** The whole answer at once. Through a long wait it sends white space, which JSON allows before a value. */
export async function complete(deps: Core, completion: Completion): Promise<Response> {
  const { c, turn, unwanted: signal } = completion;
  const body = awaitReply(deps, turn, { signal }).then((reply) => bodyOf(completion, reply));

  const endsWithin = (ms: number): Promise<unknown> =>
    Promise.race([body.catch(() => true), sleep(deps.clock, ms, signal).then(() => signal.aborted)]);
  if (await endsWithin(FIRST_KEEP_ALIVE_MS)) return c.json(await body, 200, { 'cache-control': 'no-store' });

  const outgoing = c.env.outgoing as ServerResponse;
  outgoing.writeHead(200, {
    'content-type': 'application/json',
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
    [CHAT_HEADER]: turn.chatId,
  });
  do outgoing.write('\n');
  while (!(await endsWithin(KEEP_ALIVE_MS)));

  outgoing.end(JSON.stringify(await body.catch((error) => lateErrorBody(deps, error))));
  return RESPONSE_ALREADY_SENT;
}

function bodyOf(completion: Completion, { turn, text }: Reply): object {
  const message = { role: 'assistant', content: text, refusal: null };
  return {
    ...headOf(completion, 'chat.completion'),
    choices: [{ index: 0, message, logprobs: null, finish_reason: finishReasonOf(turn) }],
    usage: usageOf(turn),
  };
}

/** "length" is the protocol's one word for a reply that is not whole. */
export function finishReasonOf({ caveat }: Turn): string {
  return caveat ? 'length' : 'stop';
}

export function headOf({ turn, model }: Completion, object: string): object {
  return { id: `chatcmpl-${turn.id}`, object, created: Math.floor(turn.createdAt / SECOND_MS), model };
}

/** Nothing if the harness reported none: zeros would say that the turn was free. */
export function usageOf({ inputTokens, outputTokens }: Turn): object | undefined {
  if (inputTokens === null || outputTokens === null) return undefined;
  return {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
  };
}

/** For an error that comes after the status was sent. */
export function lateErrorBody({ log }: Core, error: unknown): unknown {
  if (error instanceof Fault) return errorBody(error);

  log.error('A completion failed', error);
  return errorBody(new Fault('unavailable', 'internal_error', "The cause is in the server's log."));
}
