import type { Bench } from '../support/bench.ts';
import type { Figures } from '../support/contender.ts';
import type { Results } from './race.ts';

type Name = keyof Results;
type Row = keyof Figures | 'installedMib';

const COLUMNS: Record<Name, string> = {
  retinue: 'Retinue',
  floor: 'Floor',
  langGraph: 'LangGraph dev',
  openClaw: 'OpenClaw',
};

const ROWS: [Row, string][] = [
  ['installedMib', 'Installed, MiB'],
  ['startMs', 'Start to healthy, ms'],
  ['idleMib', 'Idle memory after a first turn, MiB'],
  ['idleCpuPercent', 'Idle CPU, % of a core'],
  ['firstTokenMs', 'First token p50, ms'],
  ['cpuMsPerTurn', 'Server CPU a turn, ms'],
  ['turnsPerSecond', 'Turns a second, 32 chats'],
];

/** Prints a Markdown table of all four, and then Retinue against its targets. */
export function report(bench: Bench, results: Results, installedMib: Record<Name, number>): void {
  const of = (name: Name, row: Row): number =>
    row === 'installedMib' ? installedMib[name] : results[name][row];
  const names = Object.keys(COLUMNS) as Name[];
  const { format } = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });

  const table = [
    ['', ...Object.values(COLUMNS)],
    ['---', ...names.map(() => '---:')],
    ...ROWS.map(([row, title]) => [title, ...names.map((name) => format(of(name, row)))]),
  ];
  console.log(`\n${table.map((cells) => `| ${cells.join(' | ')} |`).join('\n')}\n`);

  const peers = (row: Row): number[] => [of('langGraph', row), of('openClaw', row)];
  const share = (what: string, row: Row, unit: string, divisor: number): void =>
    bench.report(`${what}, against 1/${divisor} of the best peer`, of('retinue', row), unit, {
      atMost: Math.min(...peers(row)) / divisor,
    });
  const { turnsPerSecond, idleCpuPercent } = results.retinue;

  share('Installed size', 'installedMib', 'MiB', 4);
  share('Start to healthy', 'startMs', 'ms', 8);
  share('Idle memory', 'idleMib', 'MiB', 4);
  share('First token p50', 'firstTokenMs', 'ms', 5);
  bench.report('Turns a second, against 5 times the best peer', turnsPerSecond, 'turns/s', {
    atLeast: Math.max(...peers('turnsPerSecond')) * 5,
  });
  bench.report('Turns a second, against 1/3 of the floor', turnsPerSecond, 'turns/s', {
    atLeast: results.floor.turnsPerSecond / 3,
  });
  bench.report('Idle CPU', idleCpuPercent, '% core', { atMost: 0.1 });
}
