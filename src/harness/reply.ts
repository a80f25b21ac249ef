import type { TurnRequest } from './contract.ts';

/** The text of a turn. A harness says it in several messages, between tool calls: each becomes a paragraph. */
export class Reply {
  #lastMessageId: string | undefined;

  constructor(private readonly emit: TurnRequest['emit']) {}

  add(messageId: string, text: string): void {
    if (!text) return;

    const isNewMessage = this.#lastMessageId !== messageId;
    const isNewParagraph = isNewMessage && this.#lastMessageId !== undefined;
    if (isNewMessage) this.emit({ type: 'message' });
    this.#lastMessageId = messageId;
    this.emit({ type: 'text', text: isNewParagraph ? `\n\n${text}` : text });
  }

  /** For the whole text of a message, which repeats its pieces unless the provider did not stream. */
  addUnlessStreamed(messageId: string, text: string): void {
    if (this.#lastMessageId !== messageId) this.add(messageId, text);
  }
}
