import { latestPossible } from '../base/clock.ts';
/** How long a node may hold a row before another takes it over. Whoever holds one still fences each write. */
export class Lease {
  /** `longestMs` is the most that any node takes, where nodes may differ. */
  constructor(
    readonly ms: number,
    private readonly longestMs = ms,
  ) {}

  from(now: number): number {
    return now + this.ms;
  }

  /** One that ends further ahead than any could was taken under a clock that has since been set back. */
  hasLapsed(until: number | null, now: number): boolean {
    return until === null || until <= now || until > latestPossible(now) + this.longestMs;
  }
}
