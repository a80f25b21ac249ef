import {
  type CallToolResult,
  Client,
  type ElicitRequest,
  type ElicitResult,
  ProtocolError,
  type RequestOptions,
  SdkHttpError,
  StreamableHTTPClientTransport,
  specTypeSchemas,
  type Transport,
} from '@modelcontextprotocol/client';
import * as z from 'zod';
import { type Clock, DAY_MS, SECOND_MS, sleep } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { packageVersion } from '../../base/package.ts';
import { unlessAborted } from '../../process/abortable.ts';
import { type Catalogue, catalogueOf, type ServerTool } from './catalogue.ts';
import type { Way } from './source.ts';

/** The turn's own time limit ends a call that hangs. */
const CALL_TIMEOUT_MS = 7 * DAY_MS;
const FAREWELL_MS = 2 * SECOND_MS;
const MAX_PAGES = 100;

/** The library's own reading refuses a whole list for one odd tool. */
const ToolPage = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });
const StartedTask = z.object({ task: z.object({ taskId: z.string() }) });

export interface Caller {
  signal: AbortSignal;
  /** Answers what the server asks while the call runs. */
  answer(question: ElicitRequest['params']): Promise<ElicitResult>;
}

/** One session of the protocol, from its greeting until either side ends it. */
export class Session {
  readonly #client: Client;
  readonly #transport: Transport;
  readonly #callers: Caller[] = [];
  #isOver = false;
  #closing: Promise<void> | undefined;

  private constructor(
    way: Way,
    private readonly clock: Clock,
  ) {
    this.#transport = way.open();
    this.#client = new Client(
      { name: 'retinue', version: packageVersion() },
      {
        capabilities: { elicitation: { form: {} } },
        versionNegotiation: { mode: way.isModern ? 'auto' : 'legacy' },
      },
    );
    this.#client.onclose = () => {
      this.#isOver = true;
    };
    // A question does not say which call it belongs to.
    this.#client.setRequestHandler(
      'elicitation/create',
      ({ params }) => this.#callers.at(-1)?.answer(params) ?? { action: 'decline' },
    );
  }

  /** Throws what the first way failed with, since the others are only guesses. */
  static async open(ways: Way[], clock: Clock, signal: AbortSignal): Promise<Session> {
    const failures: unknown[] = [];

    for (const way of ways) {
      const session = new Session(way, clock);
      try {
        await unlessAborted(session.#client.connect(session.#transport, { signal }), signal);
        return session;
      } catch (error) {
        await session.close();
        if (error instanceof Fault) throw error;

        failures.push(error);
        if (signal.aborted || !isMismatch(failures[0])) break;
      }
    }
    throw failures[0];
  }

  get isUsable(): boolean {
    return !this.#isOver;
  }

  /** The specification says 404. The reference server, and the many that copy it, say 400. */
  isForgottenBy(error: unknown): boolean {
    if (!(error instanceof SdkHttpError) || this.#transport.sessionId === undefined) return false;
    return error.status === 404 || (error.status === 400 && /session|not initialized/i.test(error.message));
  }

  async list(signal: AbortSignal): Promise<Catalogue> {
    const tools: unknown[] = [];
    let params: { cursor?: string } | undefined = this.#client.getServerCapabilities()?.tools && {};

    for (let pages = 0; params && pages < MAX_PAGES; pages++) {
      const page = await this.#client.request({ method: 'tools/list', params }, ToolPage, { signal });
      tools.push(...page.tools);
      params = page.nextCursor && page.nextCursor !== params.cursor ? { cursor: page.nextCursor } : undefined;
    }
    return catalogueOf(tools, this.#client.getInstructions());
  }

  async call(tool: ServerTool, input: Record<string, unknown>, caller: Caller): Promise<CallToolResult> {
    const params = { name: tool.name, arguments: input };
    // Reports of progress keep a proxy from closing the connection of a long call.
    const options = { signal: caller.signal, timeout: CALL_TIMEOUT_MS, onprogress: () => {} };
    // With no output schema, a result that strays from it is not thrown away after the work is done.
    const toolDefinition = { name: tool.name, inputSchema: { ...tool.inputSchema, type: 'object' as const } };

    this.#callers.push(caller);
    try {
      return await (tool.isTask
        ? this.#runTask(params, options)
        : this.#client.callTool(params, { ...options, toolDefinition }));
    } finally {
      this.#callers.splice(this.#callers.indexOf(caller), 1);
      if (this.#isOver) this.retire();
    }
  }

  /** Closes it once its calls have ended, so that each learns for itself that it was refused. */
  retire(): void {
    this.#isOver = true;
    if (this.#callers.length === 0) this.#closing ??= this.#transport.close();
  }

  close(): Promise<void> {
    this.#isOver = true;
    this.#closing ??= this.#sayFarewell().then(() => this.#transport.close());
    return this.#closing;
  }

  async #runTask(params: object, options: RequestOptions): Promise<CallToolResult> {
    const start = { method: 'tools/call', params: { ...params, task: {} } };
    const { task } = await this.#client.request(start, StartedTask, options);
    const result = { method: 'tasks/result', params: task };
    return this.#client.request(result, specTypeSchemas.CallToolResult, options);
  }

  async #sayFarewell(): Promise<void> {
    if (!(this.#transport instanceof StreamableHTTPClientTransport)) return;

    const said = new AbortController();
    const stopWaiting = (): void => said.abort();
    void this.#transport.terminateSession().then(stopWaiting, stopWaiting);
    await sleep(this.clock, FAREWELL_MS, said.signal);
  }
}

/** Whether the server may just speak another kind of MCP. */
function isMismatch(error: unknown): boolean {
  return (
    error instanceof ProtocolError ||
    (error instanceof SdkHttpError && [400, 404, 405].includes(error.status))
  );
}
