import { type Clock, MINUTE_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { count } from '../../base/text.ts';
import { hashOf } from '../../core/people/credentials.ts';

const WINDOW_MS = 15 * MINUTE_MS;

/** Wrong passwords in a window. That of a name is high, so that one stranger cannot lock its owner out. */
const MAX_FAILURES = { nameAtAddress: 5, address: 30, name: 100 };

/** More than hashing can fill in a window, so that a flood cannot push a live count out. */
const MAX_TALLIES = 50_000;
const MAX_WAITING = 32;

interface Tally {
  failures: number;
  endsAt: number;
}

interface Guess {
  name: string;
  address: string;
}

/**
 * Limits password guesses. They are checked one at a time: so a burst cannot outrun the count, and hashing takes
 * one thread and one hash's memory at the most.
 */
export class Throttle {
  /** In the order in which they end. */
  readonly #tallies = new Map<string, Tally>();
  #last: Promise<unknown> = Promise.resolve();
  #waiting = 0;

  constructor(
    private readonly clock: Clock,
    private readonly maxTallies = MAX_TALLIES,
  ) {}

  /** Resolves to what `check` does, or refuses without calling it. */
  async attempt(guess: Guess, check: () => Promise<boolean>): Promise<boolean> {
    const limits = limitsOf(guess);
    this.#refuseIfSpent(limits);
    if (this.#waiting >= MAX_WAITING) {
      throw new Fault('too-many', 'too_many_sign_ins', 'Too many sign-ins are under way. Try again shortly.');
    }

    const result = this.#last.then(async () => {
      this.#refuseIfSpent(limits);
      const isRight = await check();
      if (isRight) this.#tallies.delete(keyOf(guess));
      else for (const key of limits.keys()) this.#countFailure(key);
      return isRight;
    });

    this.#waiting++;
    this.#last = result.catch(() => {}).then(() => this.#waiting--);
    return result;
  }

  #refuseIfSpent(limits: Map<string, number>): void {
    const now = this.clock.now();
    const ends = [...limits].map(([key, limit]) => {
      const tally = this.#tallies.get(key);
      return tally && tally.failures >= limit ? tally.endsAt : now;
    });

    const minutes = Math.ceil((Math.max(...ends) - now) / MINUTE_MS);
    if (minutes <= 0) return;
    const message = `There were too many wrong passwords. Try again in ${count(minutes, 'minute')}, or ask an admin for a sign-in link.`;
    throw new Fault('too-many', 'too_many_sign_ins', message);
  }

  #countFailure(key: string): void {
    const now = this.clock.now();
    for (const [oldest, { endsAt }] of this.#tallies) {
      if (endsAt > now && this.#tallies.size < this.maxTallies) break;
      this.#tallies.delete(oldest);
    }

    const tally = this.#tallies.get(key) ?? { failures: 0, endsAt: now + WINDOW_MS };
    tally.failures++;
    this.#tallies.set(key, tally);
  }
}

/** Of one size, however long the name. */
function keyOf(part: Partial<Guess>): string {
  return hashOf(JSON.stringify([part.name, part.address]));
}

function limitsOf({ name, address }: Guess): Map<string, number> {
  return new Map([
    [keyOf({ name, address }), MAX_FAILURES.nameAtAddress],
    [keyOf({ address }), MAX_FAILURES.address],
    [keyOf({ name }), MAX_FAILURES.name],
  ]);
}
