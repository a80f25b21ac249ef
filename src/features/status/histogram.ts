// Our own, since the tally counts from the start, and a client library would be loaded by every server.

/** In seconds: from a claim in the same commit to a hold of a day. */
const BOUNDS = [0.01, 0.1, 0.5, 1, 5, 15, 60, 300, 900, 3600, 21_600, 86_400, Number.POSITIVE_INFINITY];

export type Sample = [labels: Record<string, string>, value: number, suffix?: string];

export class Histogram {
  readonly #buckets = BOUNDS.map((bound) => ({ bound, count: 0 }));
  #sum = 0;
  #count = 0;

  observe(seconds: number): void {
    this.#sum += seconds;
    this.#count++;
    for (const bucket of this.#buckets) if (seconds <= bucket.bound) bucket.count++;
  }

  samples(labels: Record<string, string> = {}): Sample[] {
    const buckets = this.#buckets.map(
      ({ bound, count }): Sample => [
        { ...labels, le: Number.isFinite(bound) ? String(bound) : '+Inf' },
        count,
        '_bucket',
      ],
    );
    return [...buckets, [labels, this.#sum, '_sum'], [labels, this.#count, '_count']];
  }
}
