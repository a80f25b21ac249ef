import type { Logger } from '../base/logger.ts';

/** Undoes a start-up in reverse, from wherever it got to. One step's failure does not skip the rest. */
export class Teardown {
  log: Logger | undefined;
  readonly #steps: (() => unknown)[] = [];
  #running: Promise<void> | undefined;

  defer(step: () => unknown): void {
    this.#steps.push(step);
  }

  /** Returns the thing, having arranged for it to be undone. */
  adopt<Thing>(thing: Thing, undo: (thing: Thing) => unknown): Thing {
    this.defer(() => undo(thing));
    return thing;
  }

  readonly run = (): Promise<void> => {
    this.#running ??= this.#runAll();
    return this.#running;
  };

  async #runAll(): Promise<void> {
    for (const step of this.#steps.toReversed()) {
      try {
        await step();
      } catch (error) {
        this.log?.error('A part of the server did not stop cleanly', error);
      }
    }
  }
}
