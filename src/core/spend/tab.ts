import type { Tx } from '../../db/database.ts';
import type { Usage } from '../../harness/contract.ts';
import type { Turn } from '../turns/turn.ts';
import { book, type Call } from './ledger.ts';
import { Pricer, sound } from './prices.ts';
import type { Tariff } from './tariff.ts';

/** An attempt's calls of its model, from their report until they are in the ledger. */
export class Tab {
  readonly #pricer: Pricer;
  readonly #unbooked: Call[] = [];
  #pricing = Promise.resolve();
  #reported = 0;
  #booked = 0;

  /** `agentId` is of the agent that began the chain. */
  constructor(
    private readonly turn: Turn,
    private readonly agentId: string,
    private readonly tariff: Tariff,
  ) {
    this.#pricer = new Pricer(tariff);
  }

  get reported(): number {
    return this.#reported;
  }

  get booked(): number {
    return this.#booked;
  }

  add(given: Usage, { at, model, basis }: Pick<Call, 'at' | 'model' | 'basis'>): void {
    const { agentId, tariff } = this;
    const usage = sound(given);
    const call = { number: ++this.#reported, at, model, basis, agentId, account: tariff.account };

    this.#pricing = this.#pricing.then(async () => {
      const { costUsd, pricedBy } = await this.#pricer.price(usage, model, at);
      const isBilled = tariff.isSubscription ? 0 : 1;
      this.#unbooked.push({ ...call, pricedBy, isBilled, usage: { ...usage, costUsd } });
    });
  }

  /** The calls that are still to be booked, once each has its price. */
  async open(): Promise<Call[]> {
    await this.#pricing;
    return [...this.#unbooked];
  }

  /** By default, all that have their price. */
  book<Locked extends Turn | undefined>(tx: Tx, locked: Locked, calls = this.#unbooked): Promise<Locked> {
    return book(tx, this.turn, calls, locked);
  }

  /** For when the booking of those calls has committed. */
  settle(calls: Call[]): void {
    this.#unbooked.splice(0, calls.length);
    this.#booked += calls.length;
  }
}
