import { MINUTE_MS, type Stopwatch } from '../../base/clock.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import type { Action } from '../../harness/contract.ts';
import { notNamed } from '../../process/network/route.ts';
import type { Attempt } from './ability.ts';
import { askPerson } from './permit.ts';

/** Well before a harness gives up on a command, which is after two minutes. */
const PARK_AFTER_MS = MINUTE_MS;
/** Of each, in one attempt, so that a loop cannot bury the admins. */
const MOST_HOSTS_ASKED = 20;
const MOST_REFUSALS_RECORDED = 30;

interface Request {
  /** Runs from the first connection, so a program that times out and tries again still parks its turn. */
  waited: Stopwatch;
  waiting: number;
  /** Set while connections wait, and for good once it is answered. */
  answer?: Promise<string | undefined>;
  nobodyWaits: AbortController;
}

export function actionOf(host: string): Action {
  return { kind: 'network', tool: 'network', input: { host }, host };
}

/**
 * The hosts that an attempt's programs asked for. Each is put to a person once, however many connections want it.
 * A request that no program waits for stays open, but neither parks the turn nor stops its clock.
 */
export class HostRequests {
  readonly #requests = new Map<string, Request>();
  readonly #recorded = new Set<string>();

  constructor(
    private readonly deps: StoreDeps,
    private readonly attempt: Attempt,
    private readonly warn: (text: string) => void,
  ) {}

  /** Resolves to the reason for a refusal, or to nothing if the host is allowed. */
  async ask(host: string, gaveUp: AbortSignal): Promise<string | undefined> {
    if (!this.#requests.has(host) && this.#requests.size >= MOST_HOSTS_ASKED)
      return this.record(notNamed(host));

    const request = this.#requests.get(host) ?? this.#open(host);
    const leave = (): void => {
      if (--request.waiting === 0) request.nobodyWaits.abort();
    };

    request.waiting++;
    gaveUp.addEventListener('abort', leave, { once: true });
    request.answer ??= this.#await(host, request);
    return request.answer;
  }

  record(reason: string): string {
    if (this.#recorded.has(reason) || this.#recorded.size > MOST_REFUSALS_RECORDED) return reason;

    this.#recorded.add(reason);
    const isLast = this.#recorded.size > MOST_REFUSALS_RECORDED;
    this.warn(isLast ? 'The sandbox refused further hosts in this turn, too many to list.' : reason);
    return reason;
  }

  close(): void {
    for (const { waited, nobodyWaits } of this.#requests.values()) {
      nobodyWaits.abort();
      waited.stop();
    }
  }

  #open(host: string): Request {
    const request = { waited: this.deps.clock.stopwatch(), waiting: 0, nobodyWaits: new AbortController() };
    this.#requests.set(host, request);
    return request;
  }

  async #await(host: string, request: Request): Promise<string | undefined> {
    request.nobodyWaits = new AbortController();
    const signal = AbortSignal.any([this.attempt.signal, request.nobodyWaits.signal]);
    const unanswered = `Nobody answered in time. ${notNamed(host)}`;

    const abandon = (): void => {
      request.answer = undefined;
      if (!this.attempt.signal.aborted) this.record(unanswered);
    };
    signal.addEventListener('abort', abandon);

    const patience = { waited: request.waited, parkAfterMs: PARK_AFTER_MS, signal };
    const decision = await this.attempt.waitFor(askPerson(this.deps, this.attempt, actionOf(host), patience));
    signal.removeEventListener('abort', abandon);

    if (decision.allowed) return undefined;
    return signal.aborted
      ? unanswered
      : this.record(`${decision.reason.replace(/[^.!?]$/, '$&.')} ${notNamed(host)}`);
  }
}
