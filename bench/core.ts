import type { Bench } from './support/bench.ts';
import { floor, measure, retinue } from './support/contender.ts';
import { queriesPerTurn } from './support/queries.ts';

/** Retinue beside the floor. */
export default async function (bench: Bench) {
  const modelUrl = await bench.model();
  const least = await measure(bench, floor(bench, modelUrl));
  const ours = await measure(bench, retinue(bench, modelUrl));

  const rows = [
    ['startMs', 'Start to healthy', 'ms', { atMost: 3 * least.startMs }],
    ['idleMib', 'Idle memory, after a first turn', 'MiB', { atMost: 1.5 * least.idleMib }],
    ['idleCpuPercent', 'Idle CPU', '%', { atMost: 0.1 }],
    ['firstTokenMs', 'First token, p50', 'ms', { atMost: 2 * least.firstTokenMs }],
    ['cpuMsPerTurn', 'Server CPU a turn', 'ms', {}],
    ['turnsPerSecond', 'Turns a second, 32 chats', '/s', { atLeast: 0.6 * least.turnsPerSecond }],
  ] as const;

  for (const [key, label, unit, target] of rows) {
    bench.report(`${label}: the floor`, least[key], unit);
    bench.report(`${label}: Retinue`, ours[key], unit, target);
  }
  bench.report('Queries a turn', await queriesPerTurn(bench, modelUrl), '', { atMost: 25 });
}
