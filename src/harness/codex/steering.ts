import { randomUUID } from 'node:crypto';
import type { Rpc } from '../rpc.ts';
import type { Steer, Steering } from '../steering.ts';
import { ItemEvent, inputOf } from './protocol.ts';

/** The steering messages of one turn. Codex takes them at any time, and gives them to its model's next call. */
export class Steerer {
  readonly #sent = new Map<unknown, Steer>();
  #recorded: Steer[] = [];

  constructor(
    private readonly rpc: Rpc,
    private readonly steering: Steering | undefined,
    private readonly turn: { threadId: string; expectedTurnId: string },
  ) {
    steering?.onArrival(() => void this.#pass());
    void this.#pass();
  }

  /** A message that comes just as the turn ends is recorded too. Only what the model does next shows that it was read. */
  read(method: string, params: unknown): void {
    if (method !== 'item/started') return;
    const { type, clientId } = ItemEvent.parse(params).item;
    const steer = this.#sent.get(clientId);

    if (steer) this.#recorded.push(steer);
    else if (type !== 'userMessage') for (const each of this.#recorded.splice(0)) each.confirm();
  }

  async #pass(): Promise<void> {
    for (const steer of (await this.steering?.take()) ?? []) {
      const clientUserMessageId = randomUUID();
      const input = inputOf(steer.text, steer.images);
      this.#sent.set(clientUserMessageId, steer);
      // It refuses once the turn has ended.
      this.rpc.call('turn/steer', { ...this.turn, input, clientUserMessageId }).catch(() => {});
    }
  }
}
