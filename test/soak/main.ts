// npm run soak -- [--days 90]
import { parseArgs } from 'node:util';
import { findGrowth } from './growth.ts';
import { soak, type Week } from './soak.ts';

const { values } = parseArgs({ options: { days: { type: 'string', default: '90' } } });
const days = Number(values.days);
if (!Number.isInteger(days) || days < 1) {
  console.error('--days must be a whole number, and at least 1.');
  process.exit(2);
}

const printRow = (label: string, cells: (string | number)[], width: number) =>
  console.log(label.padEnd(20) + cells.map((cell) => String(cell).padStart(width)).join(''));

function printWeek({ days, turns, tokensPerWakeUp, cpuMsPerTurn, memoryBytes }: Week) {
  const figures = [tokensPerWakeUp.toFixed(0), cpuMsPerTurn.toFixed(1), (memoryBytes / 2 ** 20).toFixed(1)];
  printRow(`Day ${days}`, [turns, ...figures], 18);
}

/** Leaves out what never reached a kilobyte. */
function printDisk(weeks: Week[]) {
  printRow(
    'Disk in kB, on day',
    weeks.map((week) => week.days),
    7,
  );
  const largestFirst = [...(weeks.at(-1)?.disk ?? [])].sort(([, a], [, b]) => b.bytes - a.bytes);

  for (const [name] of largestFirst) {
    const sizes = weeks.map(({ disk }) => Math.floor((disk.get(name)?.bytes ?? 0) / 1000));
    if (sizes.some((size) => size > 0)) printRow(name, sizes, 7);
  }
}

printRow('', ['Turns', 'Tokens a wake-up', 'CPU ms a turn', 'Memory in MiB'], 18);
const { weeks, faults } = await soak(days, printWeek);
console.log();
printDisk(weeks);

const violations = [...faults, ...findGrowth(weeks)];
console.log(`\n${days} days, ${Math.round(process.uptime())} s: ${violations.length} violations`);
for (const violation of violations.slice(0, 30)) console.log(`  VIOLATION ${violation}`);
if (days < 21) console.log('Growth can be judged only in a run of 21 days or more.');
if (violations.length > 0) process.exitCode = 1;
