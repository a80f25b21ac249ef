import type { Failure, Host, Outcome, Session, SessionSpec, TurnRequest } from '../contract.ts';
import { failed } from '../contract.ts';
import { askChatCompletions, firstListedModel } from './chat-completions.ts';
import { type Endpoint, endpointOf } from './endpoint.ts';
import { failureOf } from './failure.ts';
import { FILE_TOOLS } from './file-tools.ts';
import type { McpTools } from './mcp-tools.ts';
import { ApiError, type ModelCall, type Reply } from './model.ts';
import type { Tool } from './tool.ts';
import { runToolLoop } from './tool-loop.ts';

/** Settings that many models reject, and how an API names each when it does. */
const OPTIONAL_SETTINGS = [
  { name: 'temperature', label: 'temperature', mention: /temperature/i },
  { name: 'thinking', label: 'thinking level', mention: /thinking|effort/i },
] as const;

export class ApiSession implements Session {
  readonly #settings: Pick<ModelCall, 'temperature' | 'thinking'>;
  #hasWarnedOfWeb = false;
  #mcp: McpTools | undefined;

  /** `listedModels` is shared by all sessions: the model taken at each address where none was named. */
  constructor(
    private readonly host: Host,
    private readonly spec: SessionSpec,
    private readonly listedModels: Map<string, string>,
  ) {
    this.#settings = { temperature: spec.model.temperature, thinking: spec.thinking };
  }

  get isWarm(): boolean {
    return this.#mcp !== undefined;
  }

  async run(request: TurnRequest): Promise<Outcome> {
    const endpoint = endpointOf(this.host.environment(), this.spec.model.name);
    if ('kind' in endpoint) return { type: 'failed', failure: endpoint };

    try {
      return await this.#answer(endpoint, request);
    } catch (error) {
      if (request.signal.aborted) return { type: 'aborted' };
      if (!(error instanceof ApiError)) throw error;

      this.listedModels.delete(endpoint.base.href);
      return { type: 'failed', failure: this.#failureOf(error, endpoint) };
    }
  }

  async close(): Promise<void> {
    await this.#mcp?.close();
    this.#mcp = undefined;
  }

  async #answer(endpoint: Endpoint, request: TurnRequest): Promise<Outcome> {
    const { signal } = request;
    const model = endpoint.model ?? (await this.#listedModel(endpoint, signal));
    if (!model) {
      const remedy = 'Install one there, or name one with MODEL in the book or OPENAI_MODEL in .env.';
      return failed('misconfigured', `The model API at ${endpoint.base.origin} lists no models. ${remedy}`);
    }

    if (this.spec.usesWeb && !this.#hasWarnedOfWeb) {
      this.#hasWarnedOfWeb = true;
      const message =
        'The api harness has no web tools, so USE BROWSER does nothing. Choose another HARNESS, or connect one with USE MCP.';
      request.emit({ type: 'warning', message });
    }

    return runToolLoop(
      (dialogue, emit) => this.#ask({ ...dialogue, ...this.#settings, endpoint, model }, { emit, signal }),
      await this.#tools(request),
      this.spec,
      request,
    );
  }

  /** A setting that the model rejects costs a warning, rather than the turn. */
  async #ask(call: ModelCall, turn: Pick<TurnRequest, 'emit' | 'signal'>): Promise<Reply> {
    const isAnthropic = call.endpoint.protocol === 'anthropic';
    const ask = isAnthropic ? (await import('./anthropic.ts')).askAnthropic : askChatCompletions;

    try {
      return await ask(call, turn);
    } catch (error) {
      if (!(error instanceof ApiError) || this.#failureOf(error, call.endpoint).kind !== 'misconfigured') {
        throw error;
      }

      const { message } = error;
      const setting = OPTIONAL_SETTINGS.find(
        ({ name, mention }) => call[name] !== null && mention.test(message),
      );
      if (!setting) throw error;

      const rejected = `the ${setting.label} ${call[setting.name]}`;
      turn.emit({
        type: 'warning',
        message: `${call.model} does not accept ${rejected}, so it runs with its own.`,
      });
      this.#settings[setting.name] = null;
      return this.#ask({ ...call, ...this.#settings }, turn);
    }
  }

  async #listedModel(endpoint: Endpoint, signal: AbortSignal): Promise<string | undefined> {
    const model = this.listedModels.get(endpoint.base.href) ?? (await firstListedModel(endpoint, signal));
    if (model) this.listedModels.set(endpoint.base.href, model);
    return model;
  }

  async #tools(request: TurnRequest): Promise<Tool[]> {
    if (!this.spec.model.hasTools) return [];

    const tools = [...request.tools, ...FILE_TOOLS];
    if (this.spec.mcpServers.length === 0) return tools;

    this.#mcp ??= new (await import('./mcp-tools.ts')).McpTools(this.host, this.spec);
    return this.#mcp.joinedWith(tools, request);
  }

  #failureOf(error: ApiError, endpoint: Endpoint): Failure {
    return failureOf(error, endpoint, this.host);
  }
}
