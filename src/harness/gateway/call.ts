import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { type Dispatcher, request } from 'undici';
import { messageOf } from '../../base/errors.ts';
import type { Outbound } from '../../base/outbound.ts';
import { endToEnd } from '../../process/network/onward.ts';
import type { Usage } from '../contract.ts';
import type { ModelError } from '../model-error.ts';
import type { Loan } from './loan.ts';
import { Tally } from './tally.ts';

/** The running attempt's account of one request. */
export interface Ticket {
  /** Aborts when the attempt is over. */
  signal: AbortSignal;
  /** `bill` is asked once for what is owed, if anything: when the ticket is closed, or else when the attempt ends. */
  billBy(bill: () => { usage: Usage; model: string | undefined } | undefined): void;
  /** The provider has taken the call. */
  accepted(): void;
  /** Says whether the refusal will last, so that waiting it out is no job for the harness. */
  refused(error: ModelError): boolean;
  close(): void;
}

/** Gives nothing if no attempt is running, or if it may spend no more. */
export type Admit = () => Promise<Ticket | undefined>;

interface Call {
  url: URL;
  isPaid: boolean;
  loan: Loan;
  outbound: Outbound;
  admit: Admit;
}

const MAX_REFUSAL_CHARS = 2 ** 16;

/** Takes one request to the provider, and streams the answer back. Never rejects. */
export async function passOn(call: Call, incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const { url, isPaid, loan, outbound } = call;
  const hungUp = new AbortController();
  response.once('close', () => response.writableEnded || hungUp.abort());

  const ticket = await call.admit();
  if (!ticket)
    return refuse(response, 400, "Retinue's gateway calls the model only while a turn is running.");
  const signal = AbortSignal.any([ticket.signal, hungUp.signal]);
  const tally = new Tally();

  // A refusal costs nothing, but a model may think in silence until it is stopped.
  let isAccepted: boolean | undefined;
  ticket.billBy(() =>
    isPaid && (isAccepted ?? tally.isSent) ? { usage: tally.total(), model: tally.model } : undefined,
  );

  try {
    const answer = await request(url, {
      method: incoming.method,
      headers: loan.headersFor(incoming.headers),
      body:
        incoming.method === 'POST'
          ? Readable.from(tally.sending(incoming), { objectMode: false })
          : undefined,
      dispatcher: await outbound.dispatcherFor(url),
      signal,
      // A model may think for long. The attempt's own time limits are the ones that count.
      headersTimeout: 0,
      bodyTimeout: 0,
    });

    isAccepted = answer.statusCode < 300;
    if (!isAccepted) return await passRefusal(answer, response, loan, isPaid ? ticket : undefined);

    if (isPaid) ticket.accepted();
    await stream(answer, response, tally, signal);
  } catch (error) {
    const text = loan.withoutKeys(`${url.host} could not be reached (${messageOf(error)}).`);
    if (!signal.aborted) isAccepted ??= false;
    if (isPaid && !signal.aborted) ticket.refused({ status: 502, text });
    refuse(response, 502, text);
  } finally {
    ticket.close();
  }
}

/** In a shape that the clients of every vendor can read. */
export function refuse(response: ServerResponse, status: number, message: string): void {
  if (response.headersSent) return void response.destroy();

  const body = { type: 'error', error: { type: 'api_error', code: status, message } };
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

async function stream(
  { statusCode, headers, body }: Dispatcher.ResponseData,
  response: ServerResponse,
  tally: Tally,
  signal: AbortSignal,
): Promise<void> {
  const decoder = new TextDecoder();
  const isStream = String(headers['content-type']).includes('event-stream');

  // The headers go with the first token if that came with them, and each chunk goes out before it is read.
  response.writeHead(statusCode, endToEnd(headers));
  if (body.readableLength === 0) response.flushHeaders();

  for await (const chunk of body) {
    const hasRoom = response.write(chunk);
    response.socket?.uncork();
    tally.read(decoder.decode(chunk, { stream: true }), isStream);
    if (!hasRoom) await once(response, 'drain', { signal });
  }
  tally.isWhole = true;
  response.end();
}

async function passRefusal(
  { statusCode: status, headers, body }: Dispatcher.ResponseData,
  response: ServerResponse,
  loan: Loan,
  ticket: Ticket | undefined,
): Promise<void> {
  const text = loan.withoutKeys(await body.text()).slice(0, MAX_REFUSAL_CHARS);
  const willLast = ticket?.refused({ status, headers, text });

  const { 'content-length': length, ...rest } = endToEnd(headers);
  // Some harnesses would sleep for days, in silence.
  const kept = Object.entries(rest).filter(([name]) => !(willLast && name.startsWith('retry-after')));
  response.writeHead(status, Object.fromEntries(kept)).end(text);
}
