import { messageOf } from '../../base/errors.ts';
import type { Launch } from '../../process/child.ts';
import type { Decision, Host, Outcome, SessionSpec, TurnRequest } from '../contract.ts';
import { HarnessProcess, type WireMessage } from '../harness-process.ts';
import { OUR_SERVER } from '../native.ts';
import { imagesOf, promptOf } from '../prompt.ts';
import { type Connection, HarnessError } from '../warm-session.ts';
import { actionOf } from './action.ts';
import { extraUsageRefused, outcomeOf } from './failure.ts';
import { mcpServersOf } from './launch.ts';
import { Meter } from './meter.ts';
import { ControlRequest, ControlResponse, Result, ServersSet, UsageSoFar, userMessage } from './protocol.ts';
import { ASKING_TOOL, leaveQuestions } from './questions.ts';
import { decideHost, NETWORK_REQUEST } from './sandbox.ts';
import { loadSkill, SKILL_TOOL } from './skills.ts';
import { STEP_HOOKS, Steerer } from './steering.ts';
import { TurnReader } from './turn.ts';

export class ClaudeConnection implements Connection {
  readonly process: HarnessProcess;

  readonly #awaited = new Map<string, (error: string | undefined, response: unknown) => void>();
  #controls = 0;
  #greeting: Promise<void> | undefined;
  #turn: { reader: TurnReader; steerer: Steerer; end(outcome: Outcome): void } | undefined;
  readonly #meter = new Meter();

  constructor(
    private readonly host: Host,
    private readonly spec: SessionSpec,
    launch: Launch,
  ) {
    this.process = new HarnessProcess(host, 'Claude Code', launch, (message) => this.#receive(message));
  }

  turn(request: TurnRequest): Promise<Outcome> {
    // A result may come in place of the greeting's answer, as when the conversation is unknown.
    return new Promise((end, reject) => {
      const steerer = new Steerer(request.steering, (message) => this.process.send(message));
      this.#turn = { reader: new TurnReader(request, this.#meter), steerer, end };
      this.#greeting ??= this.#greet(request);
      this.#greeting.then(() => this.#prompt(request), reject);
    });
  }

  cancel(): void {
    this.#control({ subtype: 'interrupt' }).catch(() => {});
  }

  async #greet({ conversationId }: TurnRequest): Promise<void> {
    const [, servers] = await Promise.all([
      this.#control({ subtype: 'initialize', appendSystemPrompt: this.spec.instructions, hooks: STEP_HOOKS }),
      this.#control({ subtype: 'mcp_set_servers', servers: mcpServersOf(this.spec) }),
      conversationId && this.#recallSpending(),
    ]);

    const cause = ServersSet.parse(servers).errors[OUR_SERVER];
    if (cause) throw new HarnessError('crash', `Claude Code cannot reach Retinue's tools: ${cause}`);
  }

  async #recallSpending(): Promise<void> {
    const { session } = UsageSoFar.parse(await this.#control({ subtype: 'get_usage', skip_behaviors: true }));
    this.#meter.startFrom(session.model_usage, session.total_cost_usd);
  }

  #prompt(request: TurnRequest): void {
    if (request.signal.aborted) {
      this.#turn?.end({ type: 'aborted' });
      return;
    }

    this.process.send(userMessage(promptOf(request), imagesOf(request)));
  }

  #control(request: WireMessage): Promise<unknown> {
    const id = String(++this.#controls);
    this.process.send({ type: 'control_request', request_id: id, request });

    return new Promise((resolve, reject) => {
      this.#awaited.set(id, (error, response) => {
        this.#awaited.delete(id);
        if (error === undefined) resolve(response);
        else reject(new Error(`Claude Code refused "${request.subtype}": ${error}. Run "claude update".`));
      });
    });
  }

  #receive(message: WireMessage): void {
    if (message.type === 'control_response') {
      const { request_id, error, response } = ControlResponse.parse(message).response;
      this.#awaited.get(request_id)?.(error, response);
    } else if (message.type === 'control_request') {
      const { request_id, request } = ControlRequest.parse(message);
      void this.#answer(request).then((answer) =>
        this.process.send({ type: 'control_response', response: { request_id, ...answer } }),
      );
    } else if (message.type === 'result') {
      this.#finish(Result.parse(message));
    } else {
      this.#turn?.steerer.read(message);
      this.#turn?.reader.read(message);
      this.#refuseExtraUsage();
    }
  }

  /** Only an answer tells of it, so one call is billed. Failing that turn holds the account, which spares the rest. */
  #refuseExtraUsage(): void {
    const limit = this.#turn?.reader.omens.limit;
    if (!limit?.isUsingOverage || this.host.allowCredits) return;

    this.cancel();
    this.#turn?.end(extraUsageRefused(limit));
    this.#turn = undefined;
  }

  async #answer({ subtype, tool_name, input }: ControlRequest['request']): Promise<WireMessage> {
    if (subtype === 'hook_callback') {
      // A subagent's steps are not the agent's.
      if (!input.agent_id) await this.#turn?.steerer.step();
      return { subtype: 'success', response: {} };
    }

    const request = this.#turn?.reader.request;
    if (subtype !== 'can_use_tool' || !request) {
      return { subtype: 'error', error: 'Nobody is there to answer.' };
    }

    if (tool_name === ASKING_TOOL)
      return { subtype: 'success', response: await leaveQuestions(request, input) };
    if (tool_name === SKILL_TOOL) return { subtype: 'success', response: loadSkill(input) };

    const deciding =
      tool_name === NETWORK_REQUEST
        ? decideHost(String(input.host), this.spec.hosts, request)
        : actionOf(tool_name, input, this.spec).then((action) => request.approve(action));
    const decision = await deciding.catch(
      (error): Decision => ({ allowed: false, reason: messageOf(error) }),
    );
    const response = decision.allowed
      ? { behavior: 'allow', updatedInput: input }
      : { behavior: 'deny', message: decision.reason };
    return { subtype: 'success', response };
  }

  #finish(result: Result): void {
    const rest = this.#meter.rest(result.modelUsage, result.total_cost_usd);

    const turn = this.#turn;
    this.#turn = undefined;
    turn?.reader.request.emit({ type: 'usage', ...rest });
    if (turn?.steerer.hasUnread) void this.process.close();
    turn?.end(outcomeOf(result, turn.reader.omens));
  }
}
