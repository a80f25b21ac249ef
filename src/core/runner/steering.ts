import type { Steer, Steering } from '../../harness/steering.ts';
import { messageOfTurn } from '../turns/message.ts';
import { isSteerable, markSeen, steeringFor, steerSent } from '../turns/steering.ts';
import type { RunnerDeps } from './deps.ts';
import { type Showing, showFiles } from './show-files.ts';

/** Offers an attempt's driver what its person writes meanwhile. It reads nothing until the driver asks. */
export class LiveSteering implements Steering {
  readonly #taken = new Set<string>();
  #unsubscribe: (() => void) | undefined;
  #taking: Promise<Steer[]> = Promise.resolve([]);

  constructor(
    private readonly deps: RunnerDeps,
    private readonly showing: Showing,
  ) {}

  /** One at a time, which keeps the messages in order. */
  take(): Promise<Steer[]> {
    this.#taking = this.#taking
      .then(() => this.#read())
      .catch((error) => {
        this.deps.log.warn(
          'A message could not be given to the running turn, so it waits for its own',
          error,
        );
        return [];
      });
    return this.#taking;
  }

  onArrival(listener: () => void): void {
    const { chatId } = this.showing.attempt.turn;
    this.#unsubscribe = this.deps.db.subscribe(steerSent, (id) => id === chatId && listener());
  }

  close(): void {
    this.#unsubscribe?.();
  }

  async #read(): Promise<Steer[]> {
    const { db } = this.deps;
    const { attempt } = this.showing;
    if (!isSteerable(attempt.turn)) return [];

    const fresh = (await steeringFor(db, attempt.turn)).filter(({ id }) => !this.#taken.has(id));
    const steers: Steer[] = [];

    for (const turn of fresh) {
      const { text, files } = await messageOfTurn(db, turn);
      const { images } = await showFiles(this.showing, files);
      const confirm = (): void => {
        attempt.wasSteered = true;
        attempt.progress.record((tx, running) => markSeen(tx, running, turn.id));
      };
      steers.push({ text, images, confirm });
    }
    for (const { id } of fresh) this.#taken.add(id);
    return steers;
  }
}
