import type { RedactedStream } from '../../base/redactor.ts';
import type { Database } from '../../db/database.ts';
import { type Delta, deltasOf } from '../chats/events.ts';
import type { Turn } from '../turns/turn.ts';

/** Even with every character escaped, a piece fits in one notification between nodes. */
const PIECE_CHARS = 1200;

/** A growing text, sent to the chat's listeners from memory. What arrives in one tick goes out as one delta. */
export class LiveText {
  text = '';
  bytes = 0;
  #unsent = '';

  constructor(
    private readonly db: Database,
    private readonly turn: Turn,
    private readonly type: Delta['type'],
    private readonly redacted: RedactedStream,
  ) {}

  append(text: string): void {
    this.#show(this.redacted.add(text));
  }

  /** No more of this message follows, so nothing of it need be held back. */
  endMessage(): void {
    this.#show(this.redacted.end());
  }

  #show(text: string): void {
    if (text === '') return;
    if (this.#unsent === '') process.nextTick(() => this.flush());
    this.#unsent += text;
    this.text += text;
    this.bytes += Buffer.byteLength(text);
  }

  flush(): void {
    const unsent = this.#unsent;
    this.#unsent = '';
    this.#send(unsent, this.text.length - unsent.length);
  }

  /** For a listener that came late. The others drop what they already have. */
  replay(): void {
    this.#unsent = '';
    this.#send(this.text, 0);
  }

  #send(text: string, offset: number): void {
    const { id: turnId, chatId, fence: attempt } = this.turn;

    for (let start = 0; start < text.length; ) {
      const splitsPair = (text.codePointAt(start + PIECE_CHARS - 1) ?? 0) > 0xffff;
      const piece = text.slice(start, start + PIECE_CHARS + (splitsPair ? 1 : 0));
      this.db.broadcast(deltasOf(chatId), {
        type: this.type,
        turnId,
        attempt,
        offset: offset + start,
        text: piece,
      });
      start += piece.length;
    }
  }
}
