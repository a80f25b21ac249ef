import { randomUUID } from 'node:crypto';
import type { WireMessage } from '../harness-process.ts';
import type { Steer, Steering } from '../steering.ts';
import { userMessage } from './protocol.ts';

/**
 * Claude Code gives its model a message that comes between two steps, but begins a turn of its own for one that comes
 * after the last. So messages are sent only from this hook, for which it waits between a step's tools and the next call.
 */
export const STEP_HOOKS = { PostToolBatch: [{ hookCallbackIds: ['step'] }] };

/** The steering messages of one turn. */
export class Steerer {
  readonly #unread = new Map<unknown, Steer>();

  constructor(
    private readonly steering: Steering | undefined,
    private readonly send: (message: WireMessage) => void,
  ) {}

  /** Whether Claude Code still holds a message, and would answer it with no turn running. */
  get hasUnread(): boolean {
    return this.#unread.size > 0;
  }

  async step(): Promise<void> {
    for (const steer of (await this.steering?.take()) ?? []) {
      const uuid = randomUUID();
      this.#unread.set(uuid, steer);
      this.send({ ...userMessage(steer.text, steer.images), uuid });
    }
  }

  /** It sends a message back as it takes it up. */
  read({ type, uuid }: WireMessage): void {
    if (type !== 'user') return;
    this.#unread.get(uuid)?.confirm();
    this.#unread.delete(uuid);
  }
}
