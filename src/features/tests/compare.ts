/** How the current version did beside the earlier one. */
export interface Difference {
  /** `unclear`: the pass rates differ, but no more than chance would explain. `unknown`: one side never ran. */
  verdict: 'worse' | 'better' | 'unclear' | 'same' | 'unknown';
  /** How often equal versions would differ this much, allowing for the number of comparisons in the report. */
  chance: number;
}

interface Runs {
  passed: number;
  failed: number;
}

export interface Pair {
  current: Runs;
  earlier: Runs;
}

const SIGNIFICANT = 0.05;

/**
 * Fisher's exact test, two-sided, with each case as a stratum of its own so that easy and hard cases are never
 * pooled. Bonferroni's correction keeps a long file from showing a difference by luck.
 */
export function differenceOf(all: Pair[], comparisons: number): Difference {
  const pairs = all.filter(({ current, earlier }) => sizeOf(current) > 0 && sizeOf(earlier) > 0);
  if (pairs.length === 0) return { verdict: 'unknown', chance: 1 };

  const chances = pairs.map(chancesOfPasses).reduce(convolve);
  const passed = total(pairs.map(({ current }) => current.passed));
  const [atMost, atLeast] = [total(chances.slice(0, passed + 1)), total(chances.slice(passed))];
  const chance = Math.min(1, 2 * Math.min(atMost, atLeast) * comparisons);
  if (chance <= SIGNIFICANT) return { verdict: atMost < atLeast ? 'worse' : 'better', chance };

  const isSame = pairs.every(
    ({ current, earlier }) => current.passed * sizeOf(earlier) === earlier.passed * sizeOf(current),
  );
  return { verdict: isSame ? 'same' : 'unclear', chance };
}

/** If the version made no difference: the chance that 0, 1, 2… of the case's passes fall to the current one. */
function chancesOfPasses({ current, earlier }: Pair): number[] {
  const [passed, failed, size] = [
    current.passed + earlier.passed,
    current.failed + earlier.failed,
    sizeOf(current),
  ];
  return Array.from(
    { length: size + 1 },
    (_, own) => (choose(passed, own) * choose(failed, size - own)) / choose(passed + failed, size),
  );
}

function convolve(first: number[], second: number[]): number[] {
  return Array.from({ length: first.length + second.length - 1 }, (_, sum) =>
    total(second.map((chance, part) => chance * (first[sum - part] ?? 0))),
  );
}

function choose(from: number, taken: number): number {
  if (taken > from) return 0;
  return taken === 0 ? 1 : (choose(from - 1, taken - 1) * from) / taken;
}

function sizeOf({ passed, failed }: Runs): number {
  return passed + failed;
}

function total(numbers: number[]): number {
  return numbers.reduce((sum, number) => sum + number, 0);
}
