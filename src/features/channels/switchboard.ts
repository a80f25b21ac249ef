import { SECOND_MS } from '../../base/clock.ts';
import { Loop } from '../../base/loop.ts';
import type { ChannelLine } from '../../book/definition.ts';
import type { Core } from '../../core/core.ts';
import type { Parcel, Refusal } from '../../core/outbox/carrier.ts';
import { type Bot, ChannelError } from './channel.ts';
import { hold, type LineKey, leaseOf, report } from './connections.ts';
import { refusalOf, Sending } from './deliver.ts';
import { serviceAt } from './letters.ts';
import { Listener } from './listener.ts';
import { openBot } from './services.ts';
import { within } from './within.ts';

/** It is also how soon a change in `.env` is followed. */
const RENEW_EVERY_MS = 5 * SECOND_MS;
const OPEN_TIMEOUT_MS = 15 * SECOND_MS;

/** A server's side of all channels: it listens to the lines whose leases it can get, and sends on any. */
export class Switchboard {
  readonly #loop: Loop;
  /** Both by the line with its credentials, so that a change of either makes another. */
  readonly #listeners = new Map<string, { key: LineKey; listener: Listener }>();
  readonly #bots = new Map<string, Bot>();

  constructor(private readonly core: Core) {
    this.#loop = new Loop('Connecting the channels', core, () => this.#round());
    core.agents.mirror.onChange(this.#loop.wake);
    core.gate.onChange(() => {
      for (const { listener } of this.#listeners.values()) listener.onGateChange();
    });
    this.#loop.wake();
  }

  async stop(): Promise<void> {
    await this.#loop.stop();
    await Promise.all([...this.#listeners.keys()].map((id) => this.#hangUp(id)));
  }

  async send(parcel: Parcel, signal: AbortSignal): Promise<Refusal | undefined> {
    const { db, agents, log } = this.core;
    const stored = await db.sql
      .selectFrom('letters')
      .selectAll()
      .where('id', '=', parcel.id)
      .executeTakeFirst();
    if (!stored) return undefined;

    const { definition } = agents.require(parcel.agentId);
    const line = definition.channels.find(({ service }) => service === serviceAt(parcel.address));
    if (!line) return { error: 'The book no longer names this channel.', isFinal: true };

    try {
      const bot = await this.#botOf(line, signal);
      if (`${line.service}:${bot.id}` !== stored.botId) {
        return { error: 'The book now names another bot than the one of this conversation.', isFinal: true };
      }
      await new Sending(this.core, bot, parcel, stored, signal).run();
      return undefined;
    } catch (error) {
      if (error instanceof ChannelError) return refusalOf(error, db.now());
      log.error('Sending on a channel failed', error);
      return { error: 'It failed in an unexpected way. The log has the cause.' };
    }
  }

  async #round(): Promise<number | null> {
    const { core } = this;
    const lines = core.agents.list().flatMap(({ id: agentId, definition }) =>
      definition.channels.map((line) => {
        const key = { agentId, service: line.service };
        return { id: agentId + this.#idOf(line), key, line };
      }),
    );

    for (const id of this.#listeners.keys()) if (!lines.some((it) => it.id === id)) await this.#hangUp(id);

    for (const { id, key, line } of lines) {
      if (!(await core.db.write((tx) => hold(tx, core, key)))) {
        await this.#hangUp(id);
      } else if (!this.#listeners.has(id)) {
        this.#listeners.set(id, {
          key,
          listener: new Listener(core, key, (signal) => this.#botOf(line, signal)),
        });
      }
    }
    return lines.length > 0 ? Math.min(RENEW_EVERY_MS, leaseOf(core).ms / 3) : null;
  }

  async #hangUp(id: string): Promise<void> {
    const { db, log } = this.core;
    const found = this.#listeners.get(id);
    if (!found) return;

    await found.listener.stop();
    this.#listeners.delete(id);
    await db
      .write((tx) => report(tx, this.core, found.key, { leaseUntil: null }))
      .catch((error) => log.warn("A channel's lease could not be given back, and will lapse", error));
  }

  async #botOf(line: ChannelLine, stopping: AbortSignal): Promise<Bot> {
    const { config, outbound, clock } = this.core;
    const id = this.#idOf(line);
    const open = (signal: AbortSignal): Promise<Bot> =>
      openBot(line, { env: config.environment(), outbound, clock }, signal);

    const bot = this.#bots.get(id) ?? (await within(OPEN_TIMEOUT_MS, stopping, open));
    this.#bots.set(id, bot);
    return bot;
  }

  #idOf(line: ChannelLine): string {
    const env = this.core.config.environment();
    return JSON.stringify([line, line.variables.map((name) => env[name])]);
  }
}
