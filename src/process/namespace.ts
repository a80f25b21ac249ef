import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { SECOND_MS } from '../base/clock.ts';
import type { Launch } from './child.ts';
import type { Environment } from './environment.ts';
import { findProgram } from './find-program.ts';
import { lacksInterpreter } from './installation.ts';

/** Rewrites a launch just before it is spawned. */
export type Enclose = (launch: Launch) => Launch;

const TRIAL_TIMEOUT_MS = 5 * SECOND_MS;
const WHOLE_SYSTEM = ['--unshare-pid', '--die-with-parent', '--dev-bind', '/', '/'];
const FOR_ANYONE = [...WHOLE_SYSTEM, '--unshare-user-try', '--proc', '/proc', '--'];
/** For root, bubblewrap covers parts of its /proc, after which a harness cannot make a sandbox of its own. */
const FOR_ROOT = [...WHOLE_SYSTEM, '--', '/usr/bin/unshare', '--mount-proc', '--'];

/**
 * Gives each child a process namespace, wherever bubblewrap works, and confines nothing else. The system then ends all
 * that the child started, even a daemon that has rewritten its environment and so lost our mark.
 */
export function inProcessNamespace(environment: () => Environment): Enclose {
  const tried = new Map<string, string[] | undefined>();

  return (launch) => {
    if (process.platform !== 'linux' || launch.isWrapper || launch.staysOnHost) return launch;

    const bwrap = findProgram('bwrap', environment());
    if (!bwrap || !canStart(launch)) return launch;

    if (!tried.has(bwrap)) tried.set(bwrap, workingOptions(bwrap));
    const options = tried.get(bwrap);
    if (!options) return launch;

    return { ...launch, command: bwrap, args: [...options, launch.command, ...launch.args], isWrapper: true };
  };
}

/** One that cannot is spawned bare, so that the system's own error says why. */
function canStart({ command, env, cwd }: Launch): boolean {
  const program = findProgram(command, env, cwd);
  return program !== undefined && existsSync(cwd) && !lacksInterpreter(program);
}

/** Blocks for a few milliseconds, once: a spawn cannot wait. */
function workingOptions(bwrap: string): string[] | undefined {
  const trial = { env: {}, cwd: '/', stdio: 'ignore', timeout: TRIAL_TIMEOUT_MS } as const;
  const candidates = process.getuid?.() === 0 ? [FOR_ROOT, FOR_ANYONE] : [FOR_ANYONE];
  return candidates.find(
    (options) => spawnSync(bwrap, [...options, '/bin/sh', '-c', ':'], trial).status === 0,
  );
}
