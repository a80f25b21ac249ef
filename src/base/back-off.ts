/** A wait that grows with each failure in a row. */
export interface BackOff {
  firstMs: number;
  longestMs: number;
  /** By default, it doubles. */
  factor?: number;
}

/** The wait after that many failures, counted from one. */
export function backOffMs({ firstMs, longestMs, factor = 2 }: BackOff, failures: number): number {
  return Math.min(firstMs * factor ** Math.max(failures - 1, 0), longestMs);
}
