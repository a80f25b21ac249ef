import { MINUTE_MS } from '../../base/clock.ts';
import { failed, type Outcome, type SessionSpec, type TurnRequest, type Usage } from '../contract.ts';
import { outcomeOfEnding } from '../ending.ts';
import { Calls } from './calls.ts';
import type { Failures } from './failure.ts';
import type { Profile } from './profile.ts';
import { CallUpdate, Chunk, Retry, Update, type WireUsage } from './protocol.ts';
import { Speech } from './speech.ts';

/** Enough to ride out a blip. Longer waits are the queue's. */
const MAX_RETRIES = 2;

/** Turns what the harness sends during one turn into events, and the way it stops into an outcome. */
export class Turn {
  readonly calls: Calls;
  /** Rejects if the harness settles down to wait out a failure. Never resolves. */
  readonly stalled: Promise<never>;
  /** Whether usage came request by request, which is more exact than any total. */
  hasCounted = false;

  readonly #speech: Speech;
  #giveUp: (error: Error) => void = () => {};

  constructor(
    private readonly deps: { profile: Profile; spec: SessionSpec; failures: Failures; now(): number },
    private readonly request: TurnRequest,
  ) {
    this.calls = new Calls(deps.profile, deps.spec, request);
    this.#speech = new Speech(deps.profile, request.emit);
    this.stalled = new Promise((_, reject) => {
      this.#giveUp = reject;
    });
  }

  /** Most harnesses end a turn at a denial, before the model can say a word about it. */
  get wasCutShort(): boolean {
    const { denials, count } = this.calls;
    return denials.length > 0 && this.#speech.lastSpokeAfter < count && this.#speech.error === undefined;
  }

  hear(method: string, params: unknown): void {
    if (method === '_retinue/retry') this.#hearRetry(params);
    if (method !== 'session/update') return;

    const { update } = Update.parse(params);
    switch (update.sessionUpdate) {
      case 'tool_call':
      case 'tool_call_update':
        this.#speech.release();
        this.calls.update(CallUpdate.parse(update));
        break;
      case 'agent_message_chunk':
      case 'agent_thought_chunk':
        this.#hearChunk(update, update.sessionUpdate === 'agent_thought_chunk');
    }
  }

  outcome(stopReason: string): Outcome {
    const { title } = this.deps.profile;
    const { error, lastSpokeAfter } = this.#speech;
    if (error !== undefined) throw this.deps.failures.ofText(error.replace(/^Error: /, ''));

    if (stopReason === 'cancelled') return failed('crash', `${title} gave up the turn by itself. Try again.`);
    return outcomeOfEnding(stopReason, lastSpokeAfter >= 0);
  }

  #hearChunk(update: unknown, isThought: boolean): void {
    const { content, messageId, _meta } = Chunk.parse(update);
    const text = content?.text;

    if (text && isThought) this.request.emit({ type: 'thinking', text });
    else if (text) this.#speech.add(text, messageId ?? '', this.calls.count);

    if (!_meta?.usage) return;
    this.hasCounted = true;
    this.request.emit({ type: 'usage', ...usageOf(_meta.usage) });
  }

  #hearRetry(params: unknown): void {
    const { attempt, message, next } = Retry.parse(params);
    // A short wait is the harness's own back-off, and says nothing of when a limit ends.
    const isLong = next - this.deps.now() > MINUTE_MS;
    const error = this.deps.failures.ofText(message, isLong ? next : undefined);

    if (isLong || attempt > MAX_RETRIES || error.failure.kind === 'usage-limit') this.#giveUp(error);
  }
}

/** Cached and thinking tokens are inside the two counts for some harnesses, and only in the total for others. */
export function usageOf({
  inputTokens,
  outputTokens,
  thoughtTokens,
  totalTokens,
  cachedReadTokens,
  costUsd,
}: WireUsage): Usage {
  const [input, output] = [inputTokens ?? 0, outputTokens ?? 0];
  const uncounted = Math.max((totalTokens ?? 0) - input - output, 0);
  const thinking = Math.min(thoughtTokens ?? 0, uncounted);

  return {
    inputTokens: input + uncounted - thinking,
    cachedTokens: cachedReadTokens ?? undefined,
    outputTokens: output + thinking,
    costUsd: costUsd ?? null,
  };
}
