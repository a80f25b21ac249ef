import type { Clock } from '../../../base/clock.ts';

/** Counts events by name. Each name's count begins anew a period after its first. */
export class Tally {
  readonly #counts = new Map<string, { count: number; endsAt: number }>();

  constructor(
    private readonly clock: Clock,
    private readonly periodMs: number,
  ) {}

  /** Returns the count with this one. */
  add(name: string): number {
    const now = this.clock.now();
    for (const [each, { endsAt }] of this.#counts) if (endsAt <= now) this.#counts.delete(each);

    const entry = this.#counts.get(name) ?? { count: 0, endsAt: now + this.periodMs };
    this.#counts.set(name, entry);
    return ++entry.count;
  }
}
