import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

export interface ProcessEntry {
  pid: number;
  parentPid: number;
  groupId: number;
  /** Tells a process from a later one that was given the same id. */
  startedAt: string;
  /** The environment that it started with, as far as the system shows it. */
  environment(): string;
}

/** The living processes; zombies, and those being reaped, are left out. */
export function readProcessTable(): ProcessEntry[] {
  return process.platform === 'linux' ? readProc() : readPs();
}

function readProc(): ProcessEntry[] {
  return readdirSync('/proc').flatMap((name) => {
    const stat = /^\d+$/.test(name) ? readIfAlive(`/proc/${name}/stat`) : '';
    // The program's name comes first, in parentheses, and may hold any character.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    if (!stat || fields[0] === 'Z' || fields[0] === 'X') return [];

    return {
      pid: Number(name),
      parentPid: Number(fields[1]),
      groupId: Number(fields[2]),
      startedAt: fields[19] ?? '',
      environment: () => readIfAlive(`/proc/${name}/environ`),
    };
  });
}

function readIfAlive(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return ''; // It has just ended, or is another user's.
  }
}

function readPs(): ProcessEntry[] {
  const listing = execFileSync('/bin/ps', ['-axEww', '-o', 'pid=,ppid=,pgid=,state=,lstart=,command='], {
    encoding: 'latin1',
    maxBuffer: 256 * 2 ** 20,
  });

  return listing.split('\n').flatMap((line) => {
    const [pid, parentPid, groupId, state, ...rest] = line.trim().split(/\s+/);
    if (!state || state.startsWith('Z')) return [];

    return {
      pid: Number(pid),
      parentPid: Number(parentPid),
      groupId: Number(groupId),
      startedAt: rest.slice(0, 5).join(' '),
      environment: () => line,
    };
  });
}
