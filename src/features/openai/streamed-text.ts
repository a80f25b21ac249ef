import type { Delta } from '../../core/chats/events.ts';
import { CUT_OFF } from '../../core/turns/reply.ts';
import type { TurnView } from '../../core/turns/turn.ts';

/**
 * Streamed text cannot be taken back. So a turn may be tried again unseen only while it has said nothing. After
 * parking for an approval it goes on in a new paragraph, since what it said before still holds.
 */
export class StreamedText {
  readonly cutOff = new AbortController();
  #sent = '';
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

  /** Deltas are not stored, so the end of the reply may have passed this node by. Returns all that was sent. */
  finish(reply: string): string {
    if (reply.length > this.#sentChars) this.#add(reply.slice(this.#sentChars));
    return this.#sent;
  }

  #add(text: string): void {
    this.send(this.#separator + text);
    this.#sent += this.#separator + text;
    this.#separator = '';
    this.#sentChars += text.length;
  }
}
