import type { RequestPermissionResponse } from '@agentclientprotocol/sdk';
import { clip } from '../../base/text.ts';
import type { Action, Decision, SessionSpec, TurnRequest } from '../contract.ts';
import { OUR_SERVER } from './mcp.ts';
import type { Profile } from './profile.ts';
import { type CallUpdate, PermissionRequest } from './protocol.ts';
import { ToolCall } from './tool-call.ts';
import { plantsConfig } from './workspace.ts';

export const NO_ANSWER: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };

const ALLOWED: Decision = { allowed: true };
const NOT_OUR_SKILL: Decision = {
  allowed: false,
  reason: 'Your only skills are those that your instructions list, if any. Read those with read_skill.',
};
const OWN_SETTINGS: Decision = {
  allowed: false,
  reason: "That path holds the harness's own settings. Use another.",
};

/** The tool calls of one turn: reports them, and puts the harness's requests to the agent's policy. */
export class Calls {
  /** What was denied and why. The protocol has no way to say so at the time. */
  readonly denials: string[] = [];

  readonly #calls = new Map<string, ToolCall>();
  readonly #started = new Set<ToolCall>();
  readonly #ended = new Set<ToolCall>();
  readonly #allowed = new Set<string>();

  constructor(
    private readonly profile: Profile,
    private readonly spec: SessionSpec,
    private readonly request: TurnRequest,
  ) {}

  get count(): number {
    return this.#calls.size;
  }

  update(update: CallUpdate): void {
    const call = this.#merge(update);
    if (call.status !== 'pending' || call.hasInput) this.#start(call);
    if (call.status === 'completed' || call.status === 'failed') {
      this.#end(call, call.result, call.status === 'failed');
    }
  }

  async answer(params: unknown): Promise<RequestPermissionResponse> {
    const { toolCall, options } = PermissionRequest.parse(params);
    const call = this.#merge(toolCall);
    this.#start(call);

    const decision = await this.#decide(call);
    if (this.request.signal.aborted) return NO_ANSWER;
    if (!decision.allowed) {
      this.denials.push(`${call.name} ${clip(JSON.stringify(call.input), 200)}: ${decision.reason}`);
      this.#end(call, `Not allowed: ${decision.reason}`, true);
    }

    // Never "always": the harness would store that, and stop asking.
    const option = options.find(({ kind }) => kind === (decision.allowed ? 'allow_once' : 'reject_once'));
    return option ? { outcome: { outcome: 'selected', optionId: option.optionId } } : NO_ANSWER;
  }

  async #decide(call: ToolCall): Promise<Decision> {
    if (this.profile.asksAboutOurTools && this.#isOurs(call)) return ALLOWED;
    if (call.name === this.profile.skillTool) return this.spec.skillsDir ? ALLOWED : NOT_OUR_SKILL;

    for (const action of call.actions(this.spec.workspace)) {
      if (plantsConfig(action, this.profile, this.spec)) return OWN_SETTINGS;

      // A harness may ask about one call twice: for its path, and then for what it does there.
      const key = JSON.stringify([call.id, targetOf(action)]);
      const decision = this.#allowed.has(key) ? ALLOWED : await this.request.approve(action);
      if (!decision.allowed) return decision;
      this.#allowed.add(key);
    }
    return ALLOWED;
  }

  #merge(update: CallUpdate): ToolCall {
    const id = update.toolCallId;
    const call = this.#calls.get(id) ?? new ToolCall(id, this.profile.toolName?.(id));
    this.#calls.set(id, call);

    if (!this.#ended.has(call)) call.merge(update);
    return call;
  }

  #start(call: ToolCall): void {
    if (this.#started.has(call) || this.#isOurs(call)) return;

    this.#started.add(call);
    this.request.emit({ type: 'tool-start', id: call.id, name: call.name, input: call.input });
  }

  #end(call: ToolCall, result: unknown, isError: boolean): void {
    if (!this.#started.has(call) || this.#ended.has(call)) return;

    this.#ended.add(call);
    this.request.emit({ type: 'tool-end', id: call.id, result, isError });
  }

  #isOurs(call: ToolCall): boolean {
    // Each harness joins the server's name to the tool's, and respells both, in its own way.
    const tool = new RegExp(`^(?:mcp_+)?${OUR_SERVER}_+(.+)`).exec(plain(call.name))?.[1];
    return !call.isBuiltIn && this.request.tools.some(({ name }) => plain(name) === tool);
  }
}

function plain(name: string): string {
  return name.replace(/[^a-z\d]/gi, '_');
}

function targetOf(action: Action): unknown {
  return 'paths' in action ? action.paths : action.input;
}
