import * as z from 'zod';
import { messageOf } from '../base/errors.ts';
import type { Launch } from '../process/child.ts';
import type { Host } from './contract.ts';
import { HarnessProcess, type WireMessage } from './harness-process.ts';
import { HarnessError } from './warm-session.ts';

const METHOD_NOT_FOUND = -32601;
const INTERNAL_ERROR = -32603;

const Message = z.object({
  id: z.union([z.string(), z.number()]).nullish(),
  method: z.string().optional(),
  error: z.object({ code: z.number(), message: z.string(), data: z.unknown().optional() }).nullish(),
});

export interface RpcHandlers {
  onNotification(method: string, params: unknown): void;
  /** Returns `undefined` for a method that it does not know. */
  onRequest(method: string, params: unknown): Promise<unknown> | undefined;
}

/** The harness's own refusal of a call. */
export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }
}

/** JSON-RPC with a harness's process, in both directions. */
export class Rpc {
  readonly process: HarnessProcess;

  readonly #awaited = new Map<unknown, { resolve(result: unknown): void; reject(error: Error): void }>();
  #lastId = 0;
  #lost: Error | undefined;

  constructor(
    host: Pick<Host, 'supervisor' | 'clock'>,
    title: string,
    launch: Launch,
    private readonly handlers: RpcHandlers,
  ) {
    this.process = new HarnessProcess(host, title, launch, (message) => this.#receive(message));

    void this.process.lost.then(({ kind, message }) => {
      this.#lost = new HarnessError(kind, message);
      for (const { reject } of this.#awaited.values()) reject(this.#lost);
    });
  }

  /** Rejects with an `RpcError`, or with a `HarnessError` if the process is lost. */
  call(method: string, params?: unknown): Promise<unknown> {
    if (this.#lost) return Promise.reject(this.#lost);

    const id = ++this.#lastId;
    this.#send({ id, method, params });
    return new Promise((resolve, reject) => this.#awaited.set(id, { resolve, reject }));
  }

  notify(method: string, params?: unknown): void {
    this.#send({ method, params });
  }

  #send(message: WireMessage): void {
    this.process.send({ jsonrpc: '2.0', ...message });
  }

  #receive(message: WireMessage): void {
    const { id, method, error } = Message.parse(message);

    if (method === undefined) {
      const call = this.#awaited.get(id);
      this.#awaited.delete(id);
      if (error) call?.reject(new RpcError(error.code, error.message, error.data));
      else call?.resolve(message.result);
    } else if (id === undefined || id === null) {
      this.handlers.onNotification(method, message.params);
    } else {
      this.#answer(id, this.handlers.onRequest(method, message.params));
    }
  }

  #answer(id: string | number, answer: Promise<unknown> | undefined): void {
    const refuse = (code: number, message: string): void => this.#send({ id, error: { code, message } });

    if (!answer) refuse(METHOD_NOT_FOUND, 'Method not found');
    answer?.then(
      (result) => this.#send({ id, result }),
      (error) => refuse(INTERNAL_ERROR, messageOf(error)),
    );
  }
}
