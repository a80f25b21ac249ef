import { SECOND_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import type { Delta } from '../../core/chats/events.ts';
import type { Core } from '../../core/core.ts';
import { awaitReply } from '../../core/turns/reply.ts';
import type { TurnView } from '../../core/turns/turn.ts';
import { EventStream } from '../../http/event-stream.ts';
import {
  CHAT_HEADER,
  type Completion,
  finishReasonOf,
  headOf,
  lateErrorBody,
  usageOf,
} from './completion.ts';

/** A stream opens with its first text, or else after this, so that a quick failure still gets a status of its own. */
const OPEN_AFTER_MS = 2 * SECOND_MS;

const CUT_OFF = new Fault(
  'unavailable',
  'reply_cut_off',
  'The attempt broke off after part of its reply was streamed. Discard that part, and ask again.',
);

export async function streamCompletion(
  deps: Core,
  completion: Completion,
  { includesUsage }: { includesUsage: boolean },
): Promise<Response> {
  const { c, turn } = completion;
  let stream: EventStream | undefined;

  const head = { ...headOf(completion, 'chat.completion.chunk'), ...(includesUsage && { usage: null }) };
  const send = (fields: object): void => open().send({ data: JSON.stringify({ ...head, ...fields }) });
  const sendDelta = (delta: object, reason: string | null = null): void =>
    send({ choices: [{ index: 0, delta, logprobs: null, finish_reason: reason }] });

  const open = (): EventStream => {
    if (stream) return stream;
    stream = new EventStream(c, { [CHAT_HEADER]: turn.chatId });
    sendDelta({ role: 'assistant', content: '' });
    return stream;
  };

  const text = new StreamedText((content) => sendDelta({ content }));
  const signal = AbortSignal.any([completion.unwanted, text.cutOff.signal]);
  const cancelTimer = deps.clock.after(OPEN_AFTER_MS, open);

  try {
    const reply = await awaitReply(deps, turn, { signal, onTurn: text.onTurn, onText: text.onText });
    text.finish(reply.text);
    sendDelta({}, finishReasonOf(reply.turn));

    const usage = usageOf(reply.turn);
    if (includesUsage && usage) send({ choices: [], usage });
    open().send({ data: '[DONE]' });
  } catch (error) {
    if (!stream) throw error;
    stream.send({ data: JSON.stringify(lateErrorBody(deps, error)) });
  } finally {
    cancelTimer();
  }

  open().end();
  return open().response;
}

/**
 * Streamed text cannot be taken back. So a turn may be tried again unseen only while it has said nothing. After
 * parking for an approval it goes on in a new paragraph, since what it said before still holds.
 */
class StreamedText {
  readonly cutOff = new AbortController();
  #attempt = 0;
  /** Of this attempt's text. */
  #sentChars = 0;
  #separator = '';

  constructor(private readonly send: (text: string) => void) {}

  readonly onTurn = ({ state, attempt }: TurnView): void => {
    if (this.#sentChars > 0 && state === 'waiting') {
      this.#sentChars = 0;
      this.#separator = '\n\n';
    }
    if (this.#sentChars > 0 && (state === 'queued' || attempt !== this.#attempt)) this.cutOff.abort(CUT_OFF);
    this.#attempt = state === 'queued' || state === 'waiting' ? 0 : attempt;
  };

  readonly onText = ({ attempt, offset, text }: Delta): void => {
    if (attempt === this.#attempt && offset === this.#sentChars) this.#add(text);
  };

  /** Deltas are not stored, so the end of the reply may have passed this node by. */
  finish(reply: string): void {
    if (reply.length > this.#sentChars) this.#add(reply.slice(this.#sentChars));
  }

  #add(text: string): void {
    this.send(this.#separator + text);
    this.#separator = '';
    this.#sentChars += text.length;
  }
}
