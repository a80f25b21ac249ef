import { type CallToolResult, ProtocolError } from '@modelcontextprotocol/client';
import { type Clock, MINUTE_MS, timeLimit } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { unlessAborted } from '../../process/abortable.ts';
import type { Catalogue, ServerTool } from './catalogue.ts';
import { type Caller, Session } from './session.ts';
import type { Source } from './source.ts';

/** Long enough for `npx` to fetch a server. */
const ANSWER_TIMEOUT_MS = MINUTE_MS;

/** One chat's use of one server, through as many sessions as that takes. It fails only with a `Fault`. */
export class Link {
  #session: Session | undefined;
  #opening: Promise<Session> | undefined;
  #isClosed = false;

  constructor(
    readonly source: Source,
    private readonly clock: Clock,
  ) {}

  /** Asked at every turn, since a server's tools may change. */
  list(signal: AbortSignal): Promise<Catalogue> {
    const list = (limit: AbortSignal): Promise<Catalogue> =>
      this.#use(limit, (session) => session.list(limit));

    return this.#explained(
      this.#timed(signal, (limit) => {
        const kept = this.#session;
        // Listing changes nothing, so whatever has become of a kept session, a new one may try.
        return list(limit).catch(async (error) => {
          if (!kept) throw error;
          await kept.close();
          if (limit.aborted) throw error;
          return list(limit);
        });
      }),
    );
  }

  call(tool: ServerTool, input: Record<string, unknown>, caller: Caller): Promise<CallToolResult> {
    const call = async (session: Session): Promise<CallToolResult> => {
      try {
        return await session.call(tool, input, caller);
      } catch (error) {
        // A program may ignore the message that cancels a call.
        if (caller.signal.aborted && this.source.isProgram) await session.close();
        if (!(error instanceof ProtocolError)) throw error;
        return { content: [{ type: 'text', text: error.message }], isError: true };
      }
    };
    return this.#explained(this.#use(caller.signal, call));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#opening?.catch(() => {});
    await this.#session?.close();
  }

  /** A server that has forgotten the session has done nothing, so even a call that changes things is sent again. */
  async #use<Result>(signal: AbortSignal, work: (session: Session) => Promise<Result>): Promise<Result> {
    const session = await this.#current(signal);
    try {
      return await work(session);
    } catch (error) {
      if (!session.isForgottenBy(error)) throw error;
      session.retire();
      return work(await this.#current(signal));
    }
  }

  async #current(signal: AbortSignal): Promise<Session> {
    if (this.#isClosed) throw new Error('the turn is over');
    if (this.#session?.isUsable) return this.#session;

    this.#opening ??= this.#timed(signal, async (limit) => {
      this.#session = await Session.open(this.source.ways, this.clock, limit);
      return this.#session;
    }).finally(() => {
      this.#opening = undefined;
    });
    return this.#opening;
  }

  async #timed<Result>(signal: AbortSignal, work: (limit: AbortSignal) => Promise<Result>): Promise<Result> {
    const late = new AbortController();
    const cancel = timeLimit(this.clock, ANSWER_TIMEOUT_MS, () =>
      late.abort(new Error('it did not answer within a minute')),
    );
    try {
      return await unlessAborted(work(AbortSignal.any([signal, late.signal])), late.signal);
    } finally {
      cancel();
    }
  }

  async #explained<Result>(work: Promise<Result>): Promise<Result> {
    try {
      return await work;
    } catch (error) {
      const { kind, code, message } = await this.source.explain(error);
      throw new Fault(kind, code, this.source.blank(message));
    }
  }
}
