import type { Action } from '../../harness/contract.ts';
import type { ToolCall } from '../chats/tool-calls.ts';

/** Tells a call that was not allowed from one that went wrong. Harnesses report both as an error, and ask without the call's id. */
export class Denials {
  readonly #unclaimed: { action: Action; reason: string }[] = [];

  add(action: Action, reason: string): void {
    // The command that wanted the network did run.
    if (action.kind !== 'network') this.#unclaimed.push({ action, reason });
  }

  /** Whether a denial accounts for this error. Most harnesses quote the reason, and the rest name the same command. */
  claim(call: ToolCall, result: unknown): boolean {
    const index = this.#unclaimed.findIndex(
      ({ action, reason }) =>
        JSON.stringify(result ?? null).includes(JSON.stringify(reason).slice(1, -1)) ||
        (action.tool === call.name && Object(action.input).command === Object(call.arguments).command),
    );

    if (index !== -1) this.#unclaimed.splice(index, 1);
    return index !== -1;
  }
}
