import { type Action, failed, type Host, type Outcome, type TurnRequest } from '../contract.ts';
import type { HarnessProcess } from '../harness-process.ts';
import type { Start } from '../native.ts';
import { imagesOf, promptOf } from '../prompt.ts';
import { Rpc, RpcError } from '../rpc.ts';
import type { Connection } from '../warm-session.ts';
import { commandAction, editAction } from './action.ts';
import { greet } from './app-server.ts';
import {
  creditsRefused,
  type Exhaustion,
  exhaustionOf,
  outcomeOf,
  outcomeOfRefusal,
  windowsOf,
} from './failure.ts';
import { launchOf } from './launch.ts';
import * as protocol from './protocol.ts';
import { leaveQuestions } from './questions.ts';
import { CODEX, type CodexSignIn } from './sign-in.ts';
import { offerOnlyOurSkills } from './skills.ts';
import { Steerer } from './steering.ts';
import { openThread, tell } from './thread.ts';
import { TurnReader } from './turn.ts';

interface Turn {
  reader: TurnReader;
  id?: string;
  steerer?: Steerer;
  end(outcome: Outcome): void;
}

export class CodexConnection implements Connection {
  readonly process: HarnessProcess;

  readonly #rpc: Rpc;
  readonly #mustSpareCredits: boolean;
  #threadId = '';
  #model: string | null | undefined;
  #turn: Turn | undefined;
  #exhaustion: Exhaustion | undefined;
  /** The thread's running total, which Codex repeats whenever anything else about its context changes. */
  #countedTokens = '';

  constructor(
    private readonly host: Host,
    private readonly start: Start<CodexSignIn>,
  ) {
    this.#mustSpareCredits = start.signIn.billing === 'subscription' && !host.allowCredits;
    this.#rpc = new Rpc(host, CODEX.title, launchOf(start), {
      onNotification: (method, params) => this.#notice(method, params),
      onRequest: (method, params) => this.#answer(method, params),
    });
    this.process = this.#rpc.process;
  }

  async turn(request: TurnRequest): Promise<Outcome> {
    const reader = new TurnReader(request);
    try {
      return await new Promise((end, reject) => {
        this.#turn = { reader, end };
        this.#begin(this.#turn).catch(reject);
      });
    } catch (error) {
      if (error instanceof RpcError) return outcomeOfRefusal(error.message);
      throw error;
    } finally {
      this.#turn = undefined;
      reader.finish();
    }
  }

  cancel(): void {
    const turnId = this.#turn?.id;
    if (turnId) this.#rpc.call('turn/interrupt', { threadId: this.#threadId, turnId }).catch(() => {});
    else this.#turn?.end({ type: 'aborted' });
  }

  async #begin({ reader: { request }, end }: Turn): Promise<void> {
    const isFirst = !this.#threadId;
    if (isFirst) await greet(this.#rpc);

    if (this.#mustSpareCredits) await this.#readLimits();
    if (this.#mustSpareCredits && this.#exhaustion) return end(creditsRefused(this.#exhaustion));

    await offerOnlyOurSkills(this.#rpc, this.start.spec);
    if (isFirst)
      ({ id: this.#threadId, model: this.#model } = await openThread(this.#rpc, this.start, request.emit));
    if (this.#model) request.emit({ type: 'model', name: this.#model });
    if (!(await request.mayCallModel()) || request.signal.aborted) return;

    const input = protocol.inputOf(promptOf(request), imagesOf(request));
    // Codex always asks for a strict schema, and OpenAI refuses one that is not.
    const outputSchema = request.format?.isStrict ? request.format.schema : undefined;
    await this.#rpc.call('turn/start', { threadId: this.#threadId, input, outputSchema });
  }

  /** Asked before every turn, since the user's own work draws on the same plan. */
  async #readLimits(): Promise<void> {
    try {
      const limits = await this.#rpc.call('account/rateLimits/read', { excludeResetCreditDetails: true });
      this.#noteLimits(protocol.Limits.parse(limits));
    } catch (error) {
      this.host.log.warn(
        "Codex could not read its plan's limits, so the model's first answer will tell.",
        error,
      );
    }
  }

  #notice(method: string, params: unknown): void {
    const turn = this.#turn;
    const { threadId } = protocol.OfThread.parse(params ?? {});
    if (threadId && this.#threadId && threadId !== this.#threadId) return;

    if (method === 'thread/tokenUsage/updated') this.#count(params);
    if (method === 'account/rateLimits/updated') this.#noteLimits(protocol.Limits.parse(params));
    if (!turn) return;

    if (method === 'turn/started') {
      turn.id = protocol.TurnEvent.parse(params).turn.id;
      const target = { threadId: this.#threadId, expectedTurnId: turn.id };
      turn.steerer = new Steerer(this.#rpc, turn.reader.request.steering, target);
    }
    if (method === 'turn/completed') turn.end(this.#outcome(params));
    turn.steerer?.read(method, params);
    turn.reader.read(method, params);

    // An answer that used up the plan is kept. Only a turn that would call the model again is stopped.
    if (this.#mustSpareCredits && this.#exhaustion && turn.id && turn.reader.isMidway) {
      this.cancel();
      turn.end(creditsRefused(this.#exhaustion));
    }
  }

  #count(params: unknown): void {
    const { turnId, tokenUsage } = protocol.TokenUsage.parse(params);
    const total = JSON.stringify(tokenUsage.total);
    const isNew = total !== this.#countedTokens && turnId === this.#turn?.id;

    this.#countedTokens = total;
    const { cachedInputTokens: cachedTokens, ...tokens } = tokenUsage.last;
    if (isNew) this.#turn?.reader.request.emit({ type: 'usage', ...tokens, cachedTokens, costUsd: null });
  }

  /** Other allowances, such as that of one special model, do not decide whether credits are spent. */
  #noteLimits(limits: protocol.Limits): void {
    if ((limits.rateLimits.limitId ?? 'codex') !== 'codex') return;

    this.#exhaustion = exhaustionOf(limits);
    for (const window of windowsOf(limits)) this.#turn?.reader.request.emit({ type: 'window', ...window });
  }

  #outcome(params: unknown): Outcome {
    const { status, error } = protocol.TurnEvent.parse(params).turn;
    if (error) return outcomeOf(error, this.#exhaustion);
    return status === 'completed'
      ? { type: 'answered' }
      : failed('crash', `Codex ended the turn as ${status}.`);
  }

  #answer(method: string, params: unknown): Promise<unknown> | undefined {
    const decide = async (action: Action): Promise<object> => ({ decision: await this.#decide(action) });

    switch (method) {
      case 'item/commandExecution/requestApproval':
        return decide(commandAction(protocol.CommandApproval.parse(params), this.start.spec));
      case 'item/fileChange/requestApproval': {
        const changes = this.#turn?.reader.changesOf(protocol.ChangeApproval.parse(params).itemId);
        return changes ? decide(editAction(changes)) : Promise.resolve({ decision: 'decline' });
      }
      case 'item/tool/requestUserInput':
        return this.#turn && leaveQuestions(this.#turn.reader.request, params);
      default:
        return undefined;
    }
  }

  /** After `decline` Codex calls the model again, which a turn that is being stopped must not do. */
  async #decide(action: Action): Promise<'accept' | 'decline' | 'cancel'> {
    const request = this.#turn?.reader.request;
    const decision = await request?.approve(action);
    if (!decision || request?.signal.aborted) return 'cancel';
    if (decision.allowed) return 'accept';

    // Codex's own answer has no place for the reason.
    await tell(this.#rpc, this.#threadId, `That request was denied: ${decision.reason}`);
    return 'decline';
  }
}
