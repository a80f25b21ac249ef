import { SECOND_MS } from '../../base/clock.ts';
import { Loop } from '../../base/loop.ts';
import { MAX_MESSAGE_FILES } from '../../core/chats/files.ts';
import { type Waiting, waitingAt } from './arrivals.ts';
import { answer } from './breath.ts';
import { apartFromAnswer } from './questions.ts';
import type { Station } from './station.ts';

/** A breath ends with a pause this long, or when it has gone on for too long. */
const PAUSE_MS = SECOND_MS;
const LONGEST_BREATH_MS = 10 * SECOND_MS;
const RETRY_MS = 10 * SECOND_MS;

/** Turns a bot's stored messages into turns: each place's in order, and none behind another place's downloads. */
export class Intake {
  readonly #loop: Loop;
  readonly #underWay = new Map<string, Promise<void>>();
  readonly #restingUntil = new Map<string, number>();

  constructor(private readonly station: Station) {
    this.#loop = new Loop('Reading the messages of a channel', station.core, (signal) => this.#round(signal));
  }

  wake(): void {
    this.#loop.wake();
  }

  async stop(): Promise<void> {
    await this.#loop.stop();
    await Promise.all(this.#underWay.values());
  }

  async #round(signal: AbortSignal): Promise<number | null> {
    const { core, botId } = this.station;
    // Before the reading, since one that ends meanwhile may have taken what is read.
    const seen = new Set(this.#underWay.keys());
    const waiting = await waitingAt(core.db, botId);
    const waitsMs: number[] = [];

    for (const { place } of waiting) {
      if (seen.has(place) || signal.aborted) continue;
      seen.add(place);

      const { breath, endsAt } = firstBreath(waiting.filter((message) => message.place === place));
      const waitMs = Math.max(endsAt, this.#restingUntil.get(place) ?? 0) - core.db.now();
      // Any longer wait began under a clock that has since been set back.
      if (waitMs > 0 && waitMs <= RETRY_MS) waitsMs.push(waitMs);
      else this.#launch(place, breath, signal);
    }
    return waitsMs.length > 0 ? Math.min(...waitsMs) : null;
  }

  #launch(place: string, breath: Waiting[], signal: AbortSignal): void {
    const { db, log } = this.station.core;
    this.#restingUntil.delete(place);

    const done = apartFromAnswer(this.station, breath)
      .then((messages) => answer(this.station, messages, signal))
      .catch((error) => {
        if (!signal.aborted)
          log.warn('A message from a channel was not taken, and will be tried again', error);
        this.#restingUntil.set(place, db.now() + RETRY_MS);
      })
      .finally(() => {
        this.#underWay.delete(place);
        this.#loop.wake();
      });
    this.#underWay.set(place, done);
  }
}

/** The messages that one person began a place's queue with, with no pause between them. A command stands alone. */
function firstBreath(queue: Waiting[]): { breath: Waiting[]; endsAt: number } {
  const breath: Waiting[] = [];
  let endsAt = 0;

  for (const message of queue) {
    const [first = message] = breath;
    const files = [...breath, message].flatMap((each) => each.files).length;
    const isOfIt = message.receivedAt <= endsAt && goesWith(first, message);
    if (message !== first && (!isOfIt || message.command || files > MAX_MESSAGE_FILES))
      return { breath, endsAt: 0 };
    if (message.command) return { breath: [message], endsAt: 0 };

    breath.push(message);
    endsAt = Math.min(message.receivedAt + PAUSE_MS, first.receivedAt + LONGEST_BREATH_MS);
  }
  return { breath, endsAt };
}

function goesWith(first: Waiting, next: Waiting): boolean {
  return next.account.id === first.account.id && (next.text === '' || next.repliesTo === first.repliesTo);
}
