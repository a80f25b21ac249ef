import { isAbsolute } from 'node:path';
import { SECOND_MS } from '../base/clock.ts';
import { isInside } from '../base/confined-path.ts';
import { Fault } from '../base/errors.ts';
import { describeExit, type Launch } from './child.ts';
import { allowedEnvironment, type Environment } from './environment.ts';
import { findProgram } from './find-program.ts';
import { type Confinement, mountsOf, SANDBOX_HOME } from './mounts.ts';
import { behindDoor } from './network/doorman.ts';
import { withDoorVariables } from './network/variables.ts';
import type { WayIn } from './network/way-in.ts';
import { runProgram } from './run-program.ts';
import type { Supervisor } from './supervisor.ts';

export type { Confinement };

export type SandboxProbe = { works: true } | { works: false; reason: string };

const NOT_INSTALLED = 'bubblewrap is not installed. Install it, as with "sudo apt install bubblewrap".';

export async function probeSandbox(supervisor: Supervisor, env: Environment): Promise<SandboxProbe> {
  if (process.platform !== 'linux') {
    return {
      works: false,
      reason: 'The sandbox needs Linux. Run Retinue in a container or virtual machine.',
    };
  }
  if (!findProgram('bwrap', env)) return { works: false, reason: NOT_INSTALLED };

  const trial = { command: '/bin/sh', args: ['-c', ':'], cwd: '/', env: allowedEnvironment(env) };
  const launch = confine(trial, { writable: [], readable: [], hidden: [] });
  const finished = await runProgram(supervisor, launch, { timeoutMs: 20 * SECOND_MS });
  if (finished.code === 0) return { works: true };

  const cause = finished.stderr || `it ${describeExit(finished)}`;
  const remedy = 'Allow it to make user namespaces: see docs/sandbox.md.';
  return { works: false, reason: `bubblewrap cannot run here (${cause}). ${remedy}` };
}

/** The same launch, inside the sandbox if there is a confinement. */
export function confine(launch: Launch, confinement: Confinement | null, wayIn?: WayIn): Launch {
  if (!confinement) return launch;

  const bwrap = findProgram('bwrap', launch.env);
  if (!bwrap) throw new Fault('unavailable', 'sandbox_unavailable', NOT_INSTALLED);

  // Claude Code and Codex refuse some of their work to root, even to one without capabilities.
  const user = process.getuid?.() === 0 ? ['--uid', '1000', '--gid', '1000'] : [];
  const { door } = confinement;
  const inner = door ? behindDoor(launch, door, wayIn) : launch;
  const env = environmentInside(door ? withDoorVariables(launch.env) : launch.env, confinement);

  const args = [
    ...['--unshare-user', '--unshare-pid', '--unshare-ipc', '--unshare-net', ...user, '--cap-drop', 'ALL'],
    // No --new-session: every child has one already, and its group is how we find a sandbox that is still dying.
    '--die-with-parent',
    ...mountsOf(launch, confinement),
    ...['--chdir', launch.cwd, '--', inner.command, ...inner.args],
  ];
  return { command: bwrap, args, cwd: '/', env, isWrapper: true, channel: inner.channel };
}

/** The user's own folders are not there. A home that the caller put in a writable folder is kept. */
function environmentInside(env: Environment, { writable }: Confinement): Environment {
  const isThere = (path?: string): boolean =>
    path !== undefined && isAbsolute(path) && writable.some((dir) => isInside(dir, path));
  const kept = Object.entries(env).filter(
    ([name, value]) => !/^(HOME|TMPDIR|XDG_\w+)$/.test(name) || isThere(value),
  );
  return { HOME: SANDBOX_HOME, ...Object.fromEntries(kept) };
}
