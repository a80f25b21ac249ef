import { SECOND_MS, sleep } from '../../base/clock.ts';
import type { Failure, Host, TurnRequest } from '../contract.ts';
import { askChatCompletions } from './chat-completions.ts';
import { Concessions } from './concessions.ts';
import { failureOf, isBotchedCall } from './failure.ts';
import { metered } from './metered.ts';
import { ApiError, type AskModel, type ModelCall, type Reply, type Settings } from './model.ts';
import { askOllama } from './ollama.ts';
import { ThinkTags, withoutThinkTags } from './think-tags.ts';
import type { Protocol } from './vendors.ts';

/** As the vendors' own libraries do. */
const MAX_RETRIES = 2;
const FIRST_WAIT_MS = SECOND_MS / 2;
/** A longer wait is left to the queue, where it takes up no slot. */
const LONGEST_WAIT_MS = 20 * SECOND_MS;
const PASSING: Failure['kind'][] = ['rate-limit', 'unreachable', 'crash'];

const CLIENTS: Record<Protocol, () => Promise<AskModel>> = {
  'chat-completions': async () => askChatCompletions,
  ollama: async () => askOllama,
  responses: async () => (await import('./providers/responses.ts')).ask,
  anthropic: async () => (await import('./providers/anthropic.ts')).ask,
  openrouter: async () => (await import('./providers/openrouter.ts')).ask,
  gemini: async () => (await import('./providers/gemini.ts')).ask,
  mistral: async () => (await import('./providers/mistral.ts')).ask,
  deepseek: async () => (await import('./providers/deepseek.ts')).ask,
};

/** Gets the replies of one attempt out of a model, each in as many requests as it takes. */
export class Asker {
  readonly #concessions: Concessions;

  constructor(
    private readonly host: Host,
    settings: Pick<Settings, 'temperature' | 'thinking'>,
  ) {
    this.#concessions = new Concessions(settings);
  }

  async ask(
    wanted: Omit<ModelCall, keyof Settings>,
    turn: Pick<TurnRequest, 'emit' | 'signal'>,
  ): Promise<Reply> {
    const { emit, signal } = turn;
    const client = metered(await CLIENTS[wanted.endpoint.protocol]());
    let retries = 0;
    let hasSpoken = false;

    for (;;) {
      const call = this.#concessions.applyTo(wanted);
      const tags = new ThinkTags((event) => {
        hasSpoken ||= event.type === 'text';
        emit(event);
      });

      try {
        const reply = await client(call, {
          signal,
          emit: (event) => (event.type === 'text' ? tags.add(event.text) : emit(event)),
        });
        tags.end();
        return { ...reply, text: withoutThinkTags(reply.text) };
      } catch (error) {
        // What a listener has seen cannot be taken back, except by a new attempt.
        if (!(error instanceof ApiError) || signal.aborted || hasSpoken) throw error;

        const failure = failureOf(error, call.endpoint, this.host);
        if (this.#concessions.concede(call, error, failure, emit)) continue;

        const waitMs = this.#waitMs(error, failure, retries++);
        if (waitMs === undefined) throw error;
        await sleep(this.host.clock, waitMs, signal);
        signal.throwIfAborted();
      }
    }
  }

  /** Gives nothing unless the API itself refused, and for a moment only. */
  #waitMs(error: ApiError, { kind, retryAt }: Failure, retries: number): number | undefined {
    const { status, headers, body } = error.response;
    const isRefusal = status !== undefined || body !== undefined;
    if (retries >= MAX_RETRIES || !isRefusal || !PASSING.includes(kind)) return undefined;
    if (headers?.['x-should-retry'] === 'false') return undefined;
    if (isBotchedCall(error)) return 0;

    // Chats that were refused together must not all come back together.
    const waitMs = retryAt
      ? retryAt - this.host.clock.now()
      : FIRST_WAIT_MS * 2 ** retries * (1 - Math.random() / 4);
    return waitMs <= LONGEST_WAIT_MS ? waitMs : undefined;
  }
}
