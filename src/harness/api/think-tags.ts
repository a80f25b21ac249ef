import type { TurnRequest } from '../contract.ts';

const OPEN = '<think>';
const CLOSE = '</think>';

/**
 * Sorts the text of one reply as it streams. A local server may leave the model's thinking at its start, between
 * tags. Further on, the same tags are only something that the model is writing about.
 */
export class ThinkTags {
  #state: 'start' | 'thinking' | 'after' | 'text' = 'start';
  /** What may yet turn out to be part of a tag. */
  #held = '';

  constructor(private readonly emit: TurnRequest['emit']) {}

  add(piece: string): void {
    let text = this.#held + piece;
    this.#held = '';

    if (this.#state === 'start') {
      const start = text.trimStart();
      if (start.length < OPEN.length && OPEN.startsWith(start)) {
        this.#held = text;
        return;
      }
      this.#state = start.startsWith(OPEN) ? 'thinking' : 'text';
      if (this.#state === 'thinking') text = start.slice(OPEN.length);
    }

    if (this.#state === 'thinking') text = this.#think(text);

    if (this.#state === 'after') {
      text = text.trimStart();
      if (text) this.#state = 'text';
    }
    if (text) this.emit({ type: 'text', text });
  }

  end(): void {
    if (this.#held) this.emit({ type: this.#state === 'thinking' ? 'thinking' : 'text', text: this.#held });
    this.#held = '';
  }

  /** Returns what follows the closing tag. */
  #think(text: string): string {
    const closesAt = text.indexOf(CLOSE);
    const lastMark = text.lastIndexOf('<');
    const mayClose = closesAt < 0 && lastMark >= 0 && CLOSE.startsWith(text.slice(lastMark));
    if (mayClose) this.#held = text.slice(lastMark);

    const thought = text.slice(0, closesAt < 0 ? text.length - this.#held.length : closesAt);
    if (thought) this.emit({ type: 'thinking', text: thought });
    if (closesAt < 0) return '';

    this.#state = 'after';
    return text.slice(closesAt + CLOSE.length);
  }
}

/** The same for a whole text. */
export function withoutThinkTags(text: string): string {
  return text.replace(/^\s*<think>[\s\S]*?(<\/think>\s*|$)/, '');
}
