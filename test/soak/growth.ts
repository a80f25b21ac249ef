import type { Week } from './soak.ts';

/** How far each figure may rise and still be flat. CPU time varies with what else the machine does. */
const ALLOWED = { tokensPerWakeUp: 1.02, cpuMsPerTurn: 1.3, memoryBytes: 1.05 };
const DISK = { ratio: 1.15, noiseBytes: 1000 };

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;

/** Says what is not flat after the first week. A last week of fewer than seven days has another mix of work. */
export function* findGrowth(all: Week[]) {
  const weeks = all.filter(({ days }) => days > 7 && days % 7 === 0);

  for (const figure of ['tokensPerWakeUp', 'cpuMsPerTurn', 'memoryBytes'] as const) {
    const values = weeks.map((week) => week[figure]);
    const [early, late] =
      figure === 'cpuMsPerTurn'
        ? [median(values.slice(0, 3)), median(values.slice(-3))]
        : [values[0] ?? 0, Math.max(...values)];
    if (late > early * ALLOWED[figure])
      yield `${figure} rose from ${Math.round(early)} to ${Math.round(late)}`;
  }

  for (const [name, { surplus, lifeDays }] of weeks.at(-1)?.disk ?? []) {
    const full = weeks.find(({ days }) => days > lifeDays);
    const before = full?.disk.get(name)?.surplus ?? 0;
    if (full && surplus > before * DISK.ratio + DISK.noiseBytes) {
      yield `${name} grows by more than what is kept: its surplus was ${Math.round(before)} bytes on day ${full.days}, and is ${Math.round(surplus)}`;
    }
  }
}
