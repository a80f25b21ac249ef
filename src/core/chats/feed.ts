import { Loop } from '../../base/loop.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import { reconnected } from '../../db/signals.ts';
import { findChat } from './chats.ts';
import { type Delta, deltasOf, eventsOf, replayOf, type StoredEvent } from './events.ts';

const PAGE = 50;

export interface FeedSink {
  event(event: StoredEvent): void;
  delta(delta: Delta): void;
  /** The events asked for are not kept: read the chat again. The feed goes on from `lastEventId`. */
  reset(lastEventId: number): void;
  /** Resolves when the sink has room for more. */
  drained?(): Promise<void>;
}

/** Follows a chat from any node: each stored event once and in order, and each piece of live text once. */
export class ChatFeed {
  readonly #catchUp: Loop;
  readonly #unsubscribers: (() => void)[];
  /** By turn, since a chat's threads run side by side: how much of its latest attempt's texts the sink has. */
  readonly #sent = new Map<string, { attempt: number; delta: number; thinking: number }>();
  #isBehind = true;
  #isReplayAsked = false;

  constructor(
    private readonly deps: StoreDeps,
    private readonly chatId: string,
    private lastEventId: number,
    private readonly sink: FeedSink,
  ) {
    const { db } = deps;
    this.#catchUp = new Loop('Following a chat', deps, async (signal) => {
      if (this.#isBehind || (await this.#newestId()) > this.lastEventId) await this.#readStored(signal);
      return db.sweepMs;
    });
    this.#unsubscribers = [
      db.subscribe(eventsOf(chatId), (event) => this.#onEvent(event)),
      db.subscribe(deltasOf(chatId), (delta) => delta && this.#onDelta(delta)),
      db.subscribe(reconnected, () => this.#fallBehind()),
    ];
    this.#catchUp.wake();
  }

  async stop(): Promise<void> {
    for (const unsubscribe of this.#unsubscribers) unsubscribe();
    await this.#catchUp.stop();
  }

  #onEvent(event: StoredEvent | undefined): void {
    if (event && event.id <= this.lastEventId) return;

    if (!this.#isBehind && event?.id === this.lastEventId + 1) this.#send(event);
    else this.#fallBehind();
  }

  #onDelta(delta: Delta): void {
    if (this.#isBehind) return;

    const { type, turnId, attempt, offset, text } = delta;
    let known = this.#sent.get(turnId);
    if (known && attempt < known.attempt) return;
    if (known?.attempt !== attempt) {
      known = { attempt, delta: 0, thinking: 0 };
      this.#sent.set(turnId, known);
    }

    const sent = known[type];
    if (offset === 0) this.#isReplayAsked = false;
    if (offset > sent) {
      if (!this.#isReplayAsked) this.#askReplay();
    } else if (offset + text.length > sent) {
      known[type] = offset + text.length;
      this.sink.delta({ ...delta, offset: sent, text: text.slice(sent - offset) });
    }
  }

  #fallBehind(): void {
    this.#isBehind = true;
    this.#catchUp.wake();
  }

  #askReplay(): void {
    this.#isReplayAsked = true;
    this.deps.db.broadcast(replayOf(this.chatId), undefined);
  }

  #send(event: StoredEvent): void {
    this.lastEventId = event.id;
    this.sink.event(event);

    const turn = event.type === 'turn' && this.#sent.size > 0 && JSON.parse(event.data);
    if (turn?.endedAt) this.#sent.delete(turn.id);
  }

  async #newestId(): Promise<number> {
    return (await findChat(this.deps.db, this.chatId))?.lastEventId ?? 0;
  }

  async #readStored(signal: AbortSignal): Promise<void> {
    const { db } = this.deps;
    this.#isBehind = true;
    const newestId = await this.#newestId();

    while (this.lastEventId !== newestId && !signal.aborted) {
      const events = await db.sql
        .selectFrom('events')
        .select(['id', 'type', 'data'])
        .where('chatId', '=', this.chatId)
        .where('id', '>', this.lastEventId)
        .where('id', '<=', newestId)
        .orderBy('id')
        .limit(PAGE)
        .execute();
      if (signal.aborted) return;

      if (events[0]?.id === this.lastEventId + 1) {
        for (const event of events) this.#send(event);
      } else {
        this.lastEventId = newestId;
        this.sink.reset(newestId);
      }
      await this.sink.drained?.();
    }

    this.#isBehind = false;
    if (!signal.aborted) this.#askReplay();
  }
}
