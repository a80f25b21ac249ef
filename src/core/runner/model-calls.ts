import { type Clock, MINUTE_MS } from '../../base/clock.ts';
import { clip } from '../../base/text.ts';
import type { Failure, Outcome } from '../../harness/contract.ts';
import type { Ticket } from '../../harness/gateway/call.ts';
import { classifyModelError, type ModelError } from '../../harness/model-error.ts';
import type { Progress } from './progress.ts';

/** A longer wait is the queue's. */
const LONGEST_WAIT_MS = MINUTE_MS;

/** The failures that a provider's answer shows better than any harness does. */
const PLAIN: Failure['kind'][] = ['usage-limit', 'rate-limit', 'unreachable', 'not-signed-in'];

/** The calls of its model that an attempt's harness makes through the gateway. */
export class ModelCalls {
  readonly #open = new Set<Ticket>();
  readonly #over = new AbortController();
  readonly #inVain = new AbortController();
  /** Of the latest call that has an answer. */
  #refusal: Failure | undefined;
  #lastingRefusals = 0;

  constructor(
    private readonly clock: Clock,
    private readonly progress: Progress,
    private readonly mayCallModel: () => Promise<boolean>,
  ) {}

  /** Aborts when the harness keeps trying a provider that has said no for long. */
  get inVain(): AbortSignal {
    return this.#inVain.signal;
  }

  async admit(): Promise<Ticket | undefined> {
    if (!(await this.mayCallModel()) || this.#over.signal.aborted) return undefined;

    let bill: Parameters<Ticket['billBy']>[0] | undefined;
    const ticket: Ticket = {
      signal: this.#over.signal,
      billBy: (toCome) => {
        bill = toCome;
      },
      accepted: () => {
        this.#refusal = undefined;
        this.#lastingRefusals = 0;
        this.progress.isMetered = true;
        this.progress.hasPaidCalls = true;
      },
      refused: (error) => this.#refused(error),
      close: () => {
        const billed = this.#open.delete(ticket) ? bill?.() : undefined;
        if (!billed) return;

        this.progress.isMetered = true;
        this.progress.meter(billed.usage, billed.model);
      },
    };

    this.#open.add(ticket);
    return ticket;
  }

  /** A harness passes on little of a refusal. The provider's own status and headers say what it is, and how long. */
  explain(outcome: Outcome): Outcome {
    const seen = this.#refusal;
    if (!seen || !PLAIN.includes(seen.kind)) return outcome;
    if (outcome.type === 'aborted' && this.inVain.aborted) return { type: 'failed', failure: seen };
    if (outcome.type !== 'failed') return outcome;

    // What a harness knows to be the account's trouble stays so.
    const said = outcome.failure;
    const isKnown = said.kind === 'usage-limit' || said.kind === 'not-signed-in';
    const retryAt = seen.retryAt ?? said.retryAt;
    return { type: 'failed', failure: { ...(isKnown ? said : seen), message: said.message, retryAt } };
  }

  /** Books what the calls that are still open have used, and ends them. */
  close(): void {
    for (const ticket of this.#open) ticket.close();
    this.#over.abort();
  }

  #refused(error: ModelError): boolean {
    this.progress.isMetered = true;

    const now = this.clock.now();
    const message = `The model's provider answered ${error.status}: ${clip(error.text, 500)}`;
    this.#refusal = { ...classifyModelError(error, now), message };

    // At first the harness may yet turn to another model, or explain the limit in its own words.
    const willLast = (this.#refusal.retryAt ?? now) - now > LONGEST_WAIT_MS;
    if (willLast && ++this.#lastingRefusals > 2) this.#inVain.abort();
    return willLast;
  }
}
