import { type Clock, SECOND_MS } from '../base/clock.ts';
import { messageOf } from '../base/errors.ts';
import type { Failure, Outcome, Session, TurnRequest } from './contract.ts';
import { type HarnessProcess, within } from './harness-process.ts';

const CANCEL_GRACE_MS = 2 * SECOND_MS;

/** One harness process, in one conversation. */
export interface Connection {
  readonly process: HarnessProcess;
  /** The first call also greets the harness. It need not settle if the process is lost or the turn aborted. */
  turn(request: TurnRequest): Promise<Outcome>;
  /** Asks the harness to end the running turn. */
  cancel(): void;
}

/** Ends a turn with a typed failure from wherever it is thrown. */
export class HarnessError extends Error {
  readonly failure: Failure;

  constructor(kind: Failure['kind'], message: string, more: Pick<Failure, 'retryAt' | 'isOfModel'> = {}) {
    super(message);
    this.failure = { kind, message, ...more };
  }
}

export function failureOf(error: unknown): Failure {
  return error instanceof HarnessError ? error.failure : { kind: 'crash', message: messageOf(error) };
}

/** Keeps a harness's process from one turn to the next, and replaces it when it is lost. */
export class WarmSession implements Session {
  #connection: Connection | undefined;
  #conversationId: string | null = null;
  #onLost: ((failure: Failure) => void) | undefined;

  /** `connect` starts the process, and leaves all waiting for it to `Connection.turn`. */
  constructor(
    private readonly clock: Clock,
    private readonly connect: (request: TurnRequest) => Connection | Promise<Connection>,
  ) {}

  get isWarm(): boolean {
    return this.#connection?.process.isAlive ?? false;
  }

  async run(request: TurnRequest): Promise<Outcome> {
    const outcome = await this.#attempt(request).catch(
      (error): Outcome => ({ type: 'failed', failure: failureOf(error) }),
    );
    if (outcome.type === 'answered') return outcome;

    // Some harnesses leave a command running after a cancel. Only ending the tree is sure to stop it.
    await this.close();
    return request.signal.aborted ? { type: 'aborted' } : outcome;
  }

  async close(): Promise<void> {
    await this.#connection?.process.close();
  }

  async #attempt(request: TurnRequest): Promise<Outcome> {
    const { signal } = request;
    signal.throwIfAborted();
    const connection = await this.#connectionFor(request);
    signal.throwIfAborted();

    const turn = connection.turn({
      ...request,
      emit: (event) => {
        if (event.type === 'conversation') this.#conversationId = event.id;
        request.emit(event);
      },
    });

    let onAbort = (): void => {};
    const outcome = await new Promise<Outcome>((resolve, reject) => {
      onAbort = () => resolve({ type: 'aborted' });
      signal.addEventListener('abort', onAbort);
      this.#onLost = (failure) => resolve({ type: 'failed', failure });
      turn.then(resolve, reject);
    }).finally(() => signal.removeEventListener('abort', onAbort));

    if (outcome.type === 'aborted') {
      connection.cancel();
      await within(this.clock, CANCEL_GRACE_MS, Promise.race([turn, connection.process.lost]));
    }
    return outcome;
  }

  async #connectionFor(request: TurnRequest): Promise<Connection> {
    if (this.#connection && this.isWarm && request.conversationId === this.#conversationId) {
      return this.#connection;
    }

    await this.close();
    const connection = await this.connect(request);
    this.#connection = connection;
    this.#conversationId = request.conversationId;

    void connection.process.lost.then((failure) => {
      if (this.#connection === connection) this.#onLost?.(failure);
    });
    return connection;
  }
}
