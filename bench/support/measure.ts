import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { readProcessTable } from '../../src/process/process-table.ts';

// Memory and CPU time are read from /proc, so they need Linux.

export function percentile(values: number[], rank: number): number {
  return (
    values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor((values.length * rank) / 100))] ??
    Number.NaN
  );
}

export const median = (values: number[]): number => percentile(values, 50);

/** The results of doing something several times, one after another. None is begun after `limitMs`. */
export async function repeat<Result>(
  times: number,
  work: (index: number) => Promise<Result>,
  limitMs = Number.POSITIVE_INFINITY,
): Promise<Result[]> {
  const until = performance.now() + limitMs;
  const results: Result[] = [];
  for (let index = 0; index < times && performance.now() < until; index++) results.push(await work(index));
  return results;
}

export async function elapsedMs(work: () => unknown): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

function treeOf(pid: number | undefined): number[] {
  const table = readProcessTable();
  const pids = [pid ?? 0];
  for (const parent of pids) {
    pids.push(...table.filter(({ parentPid }) => parentPid === parent).map((entry) => entry.pid));
  }
  return pids;
}

/** Resident memory of a process and its descendants. */
export function memoryMib(pid: number | undefined): number {
  const kibOf = (member: number): number =>
    Number(readFileSync(`/proc/${member}/status`, 'utf8').match(/VmRSS:\s+(\d+)/)?.[1] ?? 0);
  return treeOf(pid).reduce((total, member) => total + kibOf(member), 0) / 1024;
}

/** CPU time of the living threads of a process and its descendants. */
export function cpuMs(pid: number | undefined): number {
  const threads = treeOf(pid).flatMap((member) =>
    readdirSync(`/proc/${member}/task`).map((task) => `/proc/${member}/task/${task}`),
  );
  return (
    threads.reduce(
      (total, thread) => total + Number.parseInt(readFileSync(`${thread}/schedstat`, 'utf8'), 10),
      0,
    ) / 1e6
  );
}

/** In percent of one core. */
export async function idleCpu(pid: number | undefined, seconds: number): Promise<number> {
  const before = cpuMs(pid);
  await delay(seconds * 1000);
  return Math.max(0, cpuMs(pid) - before) / (seconds * 10);
}
