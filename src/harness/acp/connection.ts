import type { PromptRequest } from '@agentclientprotocol/sdk';
import { paragraphs } from '../../base/text.ts';
import {
  type Failure,
  failed,
  type Host,
  type Outcome,
  type SessionSpec,
  type TurnRequest,
  type Usage,
} from '../contract.ts';
import type { HarnessProcess } from '../harness-process.ts';
import { imagesOf, promptOf } from '../prompt.ts';
import { Rpc, RpcError } from '../rpc.ts';
import type { Connection } from '../warm-session.ts';
import { NO_ANSWER } from './calls.ts';
import { Failures } from './failure.ts';
import { handshake, type Opened } from './handshake.ts';
import type { PreparedLaunch } from './launch.ts';
import type { Profile } from './profile.ts';
import { PromptResult } from './protocol.ts';
import { Turn, usageOf } from './turn.ts';

/** A model that keeps trying what it may not do is not worth more. */
const MAX_PROMPTS_AFTER_DENIAL = 5;

export class AcpConnection implements Connection {
  readonly process: HarnessProcess;

  readonly #rpc: Rpc;
  readonly #failures: Failures;
  #opened: Opened | undefined;
  /** Unset until the prompt is sent, so that the old messages which a resume replays are not heard. */
  #turn: Turn | undefined;
  #untoldDenials: string[] = [];
  #counted: Usage = { inputTokens: 0, outputTokens: 0, costUsd: null };

  constructor(
    private readonly host: Host,
    private readonly profile: Profile,
    private readonly spec: SessionSpec,
    { launch, cleanUp }: PreparedLaunch,
  ) {
    this.#failures = new Failures(host, profile);
    this.#rpc = new Rpc(host, profile.title, launch, {
      onNotification: (method, params) => this.#turn?.hear(method, params),
      onRequest: (method, params) => {
        if (method !== 'session/request_permission') return undefined;
        return this.#turn?.calls.answer(params) ?? Promise.resolve(NO_ANSWER);
      },
    });

    this.process = this.#rpc.process;
    this.process.lost
      .then(cleanUp)
      .catch((error) => host.log.warn("A harness's files could not be removed", error));
  }

  async turn(request: TurnRequest): Promise<Outcome> {
    const { profile, spec, host } = this;
    const needsInstructions = this.#opened === undefined && !profile.setAtLaunch.includes('instructions');
    this.#opened ??= await handshake({ profile, spec, call: this.#call }, request);

    const turn = new Turn({ profile, spec, failures: this.#failures, now: () => host.clock.now() }, request);
    const prompt = paragraphs(
      needsInstructions &&
        `<instructions note="These replace any earlier ones">\n${spec.instructions}\n</instructions>`,
      noteOf(this.#untoldDenials),
      promptOf(request),
    );

    this.#turn = turn;
    try {
      return await Promise.race([this.#converse(this.#opened, prompt, turn, request), turn.stalled]);
    } finally {
      this.#turn = undefined;
      this.#untoldDenials = turn.calls.denials;
    }
  }

  cancel(): void {
    if (this.#opened) this.#rpc.notify('session/cancel', { sessionId: this.#opened.sessionId });
  }

  async #converse(
    { sessionId, claimsImages }: Opened,
    first: string,
    turn: Turn,
    request: TurnRequest,
  ): Promise<Outcome> {
    const { emit, signal } = request;
    const takesImages = claimsImages && !this.profile.dropsImages;
    const images = (takesImages ? imagesOf(request) : []).map(
      ({ mediaType, data }) => ({ type: 'image', mimeType: mediaType, data }) as const,
    );
    if (!takesImages && request.images?.length) {
      const message = `${this.profile.title} does not accept images, so it is given only their paths.`;
      emit({ type: 'warning', message });
    }

    // A message that begins with a slash would be taken for one of the harness's own commands, such as /yolo.
    let text = /^\s*[/$!]/.test(first) ? `Message:\n${first}` : first;

    for (let prompts = 0; !signal.aborted; prompts++) {
      const params = {
        sessionId,
        prompt: [{ type: 'text', text }, ...images.splice(0)],
      } satisfies PromptRequest;
      const { data } = PromptResult.safeParse(await this.#call('session/prompt', params));
      if (!data) {
        return failed(
          'crash',
          `${this.profile.title} ended the turn in a way that ACP does not have. Check its version.`,
        );
      }

      const { stopReason, usage } = data;
      if (usage && !turn.hasCounted) emit({ type: 'usage', ...this.#ofThisPrompt(usageOf(usage)) });

      if (!turn.wasCutShort || prompts === MAX_PROMPTS_AFTER_DENIAL) return turn.outcome(stopReason);
      text = paragraphs(noteOf(turn.calls.denials.splice(0)), 'Go on without it, or say what you need.');
    }
    return { type: 'aborted' };
  }

  #ofThisPrompt(usage: Usage): Usage {
    const before = this.#counted;
    if (!this.profile.countsCumulatively) return usage;

    this.#counted = usage;
    return {
      inputTokens: Math.max(usage.inputTokens - before.inputTokens, 0),
      cachedTokens: usage.cachedTokens && Math.max(usage.cachedTokens - (before.cachedTokens ?? 0), 0),
      outputTokens: Math.max(usage.outputTokens - before.outputTokens, 0),
      costUsd: null,
    };
  }

  readonly #call = (method: string, params: object, otherwise?: Failure['kind']): Promise<unknown> =>
    this.#rpc.call(method, params).catch((error) => {
      throw error instanceof RpcError ? this.#failures.ofError(error, otherwise) : error;
    });
}

function noteOf(denials: string[]): string {
  return denials.length === 0
    ? ''
    : `<denied note="Calls of yours, and why">\n${denials.join('\n')}\n</denied>`;
}
