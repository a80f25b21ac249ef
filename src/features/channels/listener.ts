import { backOffMs } from '../../base/back-off.ts';
import { SECOND_MS, sleep } from '../../base/clock.ts';
import type { Core } from '../../core/core.ts';
import { turnChanged } from '../../core/turns/transition.ts';
import { recentHomes } from './bindings.ts';
import { type Bot, ChannelError } from './channel.ts';
import { type Connection, claimBot, cursorOf, type LineKey, report, saveCursor } from './connections.ts';
import { accept, press } from './inbox.ts';
import { Intake } from './intake.ts';
import { homeOf } from './pairings.ts';
import { Presence } from './presence.ts';
import { TITLES } from './services.ts';
import type { Station } from './station.ts';

const BACK_OFF = { firstMs: SECOND_MS, longestMs: 60 * SECOND_MS };

/** Listens to one `CHANNEL` line while this node has its lease, and tries again after any failure. */
export class Listener {
  readonly #stopping = new AbortController();
  readonly #done: Promise<void>;
  #presence: Presence | undefined;
  #failures = 0;
  /** As last recorded. `null` while it is connected. */
  #problem: string | null | undefined;

  constructor(
    private readonly core: Core,
    private readonly key: LineKey,
    private readonly open: (signal: AbortSignal) => Promise<Bot>,
  ) {
    this.#done = this.#retrying(() => this.#serve());
  }

  /** A hold or a pause has begun or ended. */
  onGateChange(): void {
    this.#presence?.wake();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#done;
  }

  async #serve(): Promise<void> {
    const { core, key } = this;
    const bot = await this.open(this.#stopping.signal);
    const botId = `${key.service}:${bot.id}`;
    const station = { core, ...key, botId, bot };

    const rival = await core.db.write((tx) => claimBot(tx, core, key, botId, bot));
    if (rival) {
      throw new ChannelError(
        'refused',
        `${bot.name} already belongs to ${rival.name}. Give each agent its own bot.`,
      );
    }

    // What is stored is answered even while nothing new can be received.
    const [intake, presence] = [new Intake(station), new Presence(station)];
    const unsubscribe = core.db.subscribe(
      turnChanged,
      (turn) => turn?.agentId === key.agentId && presence.wake(),
    );
    this.#presence = presence;
    intake.wake();
    presence.wake();

    await this.#retrying(() => this.#listen(station, intake));
    unsubscribe();
    await Promise.all([intake.stop(), presence.stop()]);
  }

  async #listen(station: Station, intake: Intake): Promise<void> {
    const { core, botId, bot } = station;
    const cursor = await cursorOf(core.db, botId);

    await bot.listen(
      {
        cursor,
        connected: () => this.#record(null),
        homes: () => recentHomes(core.db, botId),
        homeOf: (accountId) => homeOf(core.db, botId, accountId),
        press: (accountId, value) => press(station, accountId, value),
        async receive(message, next) {
          await core.db.write(async (tx) => {
            if (message) await accept(tx, station, message);
            if (next !== undefined) await saveCursor(tx, botId, next);
          });
          if (message) intake.wake();
        },
      },
      this.#stopping.signal,
    );
  }

  /** Never rejects. */
  async #retrying(work: () => Promise<void>): Promise<void> {
    const { clock, log } = this.core;
    const { signal } = this.#stopping;

    while (!signal.aborted) {
      const error = await work().catch((thrown: unknown) => thrown);
      if (signal.aborted) return;

      const known = error instanceof ChannelError ? error : undefined;
      if (error && !known) log.error('Listening to a channel failed and will be tried again', error);
      if (error) {
        await this.#record(known?.message ?? 'It failed in an unexpected way. The log has the cause.').catch(
          (cause) => log.error('The state of a channel could not be recorded', cause),
        );
      }
      await sleep(clock, Math.max(backOffMs(BACK_OFF, ++this.#failures), known?.retryAfterMs ?? 0), signal);
    }
  }

  async #record(problem: string | null): Promise<void> {
    const { core, key } = this;
    if (problem === null) this.#failures = 0;
    if (problem === this.#problem) return;

    const changes: Partial<Connection> = { state: problem ? 'failed' : 'connected', problem };
    await core.db.write((tx) => report(tx, core, key, changes));
    this.#problem = problem;

    const line = `${core.agents.require(key.agentId).name}'s ${TITLES[key.service]} channel`;
    if (problem) core.log.warn(`${line} does not work. ${problem}`);
    else core.log.info(`${line} is connected`);
  }
}
