import { Fault } from '../../base/errors.ts';
import type { Outbound } from '../../base/outbound.ts';
import type { Host, Outcome, Session, SessionSpec, TurnRequest } from '../contract.ts';
import { failed } from '../contract.ts';
import { Asker } from './asker.ts';
import type { Catalog } from './catalog.ts';
import { type Endpoint, endpointOf } from './endpoint.ts';
import { failureOf } from './failure.ts';
import { FILE_TOOLS } from './file-tools.ts';
import { ApiError } from './model.ts';
import type { Tool } from './tool.ts';
import { runToolLoop } from './tool-loop.ts';

export class ApiSession implements Session {
  readonly isWarm = false;

  constructor(
    private readonly host: Host,
    private readonly spec: SessionSpec,
    private readonly catalog: Catalog,
    private readonly outbound: Outbound,
  ) {}

  async run(request: TurnRequest): Promise<Outcome> {
    const endpoint = endpointOf(this.host.environment(), this.spec.model.name);
    if ('kind' in endpoint) return { type: 'failed', failure: endpoint };

    try {
      return await this.#answer(endpoint, request);
    } catch (error) {
      if (request.signal.aborted) return { type: 'aborted' };
      // The variables of the proxy or the certificates are wrong.
      if (error instanceof Fault && error.code === 'invalid_option') {
        return failed('misconfigured', error.message);
      }
      if (!(error instanceof ApiError)) throw error;

      this.catalog.learnFrom(error, endpoint);
      return { type: 'failed', failure: failureOf(error, endpoint, this.host) };
    }
  }

  async close(): Promise<void> {}

  async #answer(endpoint: Endpoint, request: TurnRequest): Promise<Outcome> {
    const { signal } = request;
    const link = { endpoint, outbound: this.outbound };
    const { model, protocol, windowTokens } = await this.catalog.describe(
      link,
      this.spec.model.contextTokens,
      signal,
    );
    if (!model) {
      const remedy = 'Install one there, or name one with MODEL in the book or OPENAI_MODEL in .env.';
      return failed('misconfigured', `The model API at ${endpoint.base.origin} lists no models. ${remedy}`);
    }

    const asker = new Asker(this.host, {
      temperature: this.spec.model.temperature,
      thinking: this.spec.thinking,
    });
    const target = { ...link, endpoint: { ...endpoint, protocol }, model, windowTokens };
    return runToolLoop(
      (dialogue, emit) => asker.ask({ ...dialogue, ...target }, { emit, signal }),
      this.#tools(request),
      this.spec,
      request,
      Math.min(windowTokens, request.maxTokens ?? Infinity),
    );
  }

  #tools({ tools }: TurnRequest): Tool[] {
    if (!this.spec.model.hasTools) return [];

    // An MCP server's tool may have the name of one of these.
    return [...tools, ...FILE_TOOLS.filter((own) => !tools.some(({ name }) => name === own.name))];
  }
}
