import { backOffMs } from '../../base/back-off.ts';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../base/clock.ts';
import { Loop } from '../../base/loop.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import { reconnected } from '../../db/signals.ts';
import type { Agents } from '../agents/agents.ts';
import type { Carrier, Refusal } from './carrier.ts';
import { claim, type Delivery, deliveriesChanged, type Head, headsOf, release, remove } from './outbox.ts';

const MAX_AT_ONCE = 16;
const BACK_OFF = { firstMs: 2 * SECOND_MS, longestMs: HOUR_MS };
/** Only the safety net, for news that was lost. */
const SWEEP_MS = 5 * MINUTE_MS;

/** Empties the outbox. An address that is slow or down delays no other. */
export class Courier {
  readonly #loop: Loop;
  readonly #underWay = new Map<string, Promise<void>>();

  constructor(
    private readonly deps: StoreDeps & { agents: Agents },
    private readonly carriers: Carrier[],
  ) {
    this.#loop = new Loop('Sending notifications', deps, (signal) => this.#round(signal));
  }

  async start(): Promise<void> {
    const { db } = this.deps;
    // SQLite has one server, so a lease can only be that of the one before.
    if (db.dialect === 'sqlite') {
      await db.write((tx) =>
        tx.sql
          .updateTable('deliveries')
          .set({ leaseUntil: null })
          .where('leaseUntil', 'is not', null)
          .execute(),
      );
    }
    for (const news of [deliveriesChanged, reconnected]) db.subscribe(news, this.#loop.wake);
    this.#loop.wake();
  }

  async stop(): Promise<void> {
    await this.#loop.stop();
    await Promise.all(this.#underWay.values());
  }

  async #round(signal: AbortSignal): Promise<number> {
    const { db } = this.deps;

    for (const head of await headsOf(db)) {
      if (signal.aborted || this.#underWay.size >= MAX_AT_ONCE) break;
      if (this.#underWay.has(head.id)) continue;
      if (head.dueAt > db.now()) return Math.min(head.dueAt - db.now(), SWEEP_MS);
      await this.#launch(head, signal);
    }
    return SWEEP_MS;
  }

  async #launch(head: Head, signal: AbortSignal): Promise<void> {
    const delivery = await this.deps.db.write((tx) => claim(tx, head));
    // Look again, to learn when the lease of whoever took it ends.
    if (!delivery) return this.#loop.wake();

    const done = this.#deliver(delivery, signal)
      .catch((error) => this.deps.log.error('The fate of a notification could not be recorded', error))
      .finally(() => {
        this.#underWay.delete(delivery.id);
        this.#loop.wake();
      });
    this.#underWay.set(delivery.id, done);
  }

  async #deliver(delivery: Delivery, signal: AbortSignal): Promise<void> {
    const { db, agents, log } = this.deps;
    const agent = agents.require(delivery.agentId);

    const carrier = this.carriers.find((it) => it.serves(delivery.address));
    const refusal = carrier
      ? await carrier.send({ ...delivery, notification: JSON.parse(delivery.notification) }, signal)
      : { error: 'Nothing can reach this address.', isFinal: true };

    if (!refusal) return void (await db.write((tx) => remove(tx, delivery.id)));
    if (signal.aborted) return db.write((tx) => release(tx, delivery, {}));

    const nextAt = nextTry(delivery, refusal, db.now());
    await db.write((tx) => release(tx, delivery, { error: refusal.error, nextAt }));
    const fate = nextAt === null ? 'was given up' : 'will be tried again';
    log.warn(
      `A notification from ${agent.name} to ${carrier?.describe(delivery.address)} ${fate}. ${refusal.error}`,
    );
  }
}

function nextTry(
  { attempts, expiresAt }: Delivery,
  { isFinal, retryAt }: Refusal,
  now: number,
): number | null {
  if (isFinal || now >= expiresAt) return null;

  const waitMs = backOffMs(BACK_OFF, attempts);
  return Math.min(retryAt !== undefined && retryAt > now ? retryAt : now + waitMs, expiresAt);
}
