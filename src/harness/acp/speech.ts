import type { TurnRequest } from '../contract.ts';
import { Reply } from '../reply.ts';
import type { Profile } from './profile.ts';

const REMARK = /^(Info|Warning): \S/;
const ERROR = /^Error: \S/;

/** The text of one turn, less what the harness itself slipped into it. */
export class Speech {
  /** How many tool calls came before the latest text, or -1 before any. */
  lastSpokeAfter = -1;

  readonly #reply: Reply;
  #held: (() => void) | undefined;
  #error: string | undefined;

  constructor(
    private readonly profile: Profile,
    private readonly emit: TurnRequest['emit'],
  ) {
    this.#reply = new Reply(emit);
  }

  /** An error that was dressed as the last words of the reply. */
  get error(): string | undefined {
    return this.#error;
  }

  add(text: string, messageId: string, callCount: number): void {
    const { speaksInReply } = this.profile;
    if (speaksInReply && REMARK.test(text)) {
      this.emit({ type: 'thinking', text: `${text}\n` });
      return;
    }

    this.release();
    const speak = (): void => {
      this.lastSpokeAfter = callCount;
      this.#reply.add(`${callCount}/${messageId}`, text);
    };

    // The harness's own error comes in one piece and ends the turn. If more follows, the model wrote it.
    if (speaksInReply && ERROR.test(text)) [this.#held, this.#error] = [speak, text];
    else speak();
  }

  release(): void {
    this.#held?.();
    [this.#held, this.#error] = [undefined, undefined];
  }
}
