import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { delimiter, isAbsolute, resolve, sep } from 'node:path';
import { SECOND_MS } from '../base/clock.ts';
import { isInside } from '../base/confined-path.ts';
import { Fault } from '../base/errors.ts';
import { describeExit, type Launch } from './child.ts';
import { allowedEnvironment, type Environment } from './environment.ts';
import { findProgram } from './find-program.ts';
import { installationOf } from './installation.ts';
import { runProgram } from './run-program.ts';
import type { Supervisor } from './supervisor.ts';

/** What a confined program may reach, besides the system's own folders and the program's installation. */
export interface Confinement {
  writable: string[];
  readable: string[];
  /** Out of reach even inside a folder that is otherwise readable. The two lists above win over it. */
  hidden: string[];
}

export type SandboxProbe = { works: true } | { works: false; reason: string };

const SYSTEM = '/usr /etc /bin /sbin /lib /lib32 /lib64 /nix/store /run/systemd/resolve'.split(' ');
const CERTIFICATE_VARIABLES = ['SSL_CERT_FILE', 'SSL_CERT_DIR', 'NODE_EXTRA_CA_CERTS'];
/** A new, empty home for each run. What must last goes in a writable folder. */
const HOME = '/home/agent';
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
  const remedy = 'Allow it to make user namespaces: see "The sandbox" in docs/harnesses.md.';
  return { works: false, reason: `bubblewrap cannot run here (${cause}). ${remedy}` };
}

/** The same launch, inside the sandbox if there is a confinement. */
export function confine(launch: Launch, confinement: Confinement | null): Launch {
  if (!confinement) return launch;

  const bwrap = findProgram('bwrap', launch.env);
  if (!bwrap) throw new Fault('unavailable', 'sandbox_unavailable', NOT_INSTALLED);

  // Claude Code and Codex refuse some of their work to root, even to one without capabilities.
  const user = process.getuid?.() === 0 ? ['--uid', '1000', '--gid', '1000'] : [];
  const args = [
    ...['--unshare-user', '--unshare-pid', '--unshare-ipc', ...user, '--cap-drop', 'ALL'],
    ...['--die-with-parent', '--new-session'],
    ...mountsOf(launch, confinement),
    ...['--remount-ro', '/', '--chdir', launch.cwd, '--', launch.command, ...launch.args],
  ];
  return { command: bwrap, args, cwd: '/', env: environmentInside(launch.env, confinement) };
}

interface Mount {
  path: string;
  args: string[];
}

function mountsOf({ command, cwd, env }: Launch, { writable, readable, hidden }: Confinement): string[] {
  const program = findProgram(command, env, cwd);
  const node = findProgram('node', env);
  const secrets = withRealPaths(hidden);

  // What the agent can write is its own to fill with links, so nothing in there may open another path.
  const isAgents = (path: string): boolean => writable.some((dir) => isInside(dir, path));
  const isSecret = (path: string): boolean => secrets.some((dir) => isInside(dir, path));
  const given = (paths: (string | undefined)[]): string[] =>
    paths.filter((path): path is string => path !== undefined && isAbsolute(path) && !isAgents(path));

  const searched = given(env.PATH?.split(delimiter) ?? []).filter((dir) => dir !== env.HOME && dir !== '/');
  const shown = [
    ...withRealPaths(searched).filter((dir) => !isSecret(dir)),
    ...withRealPaths(
      given([...SYSTEM, '/etc/resolv.conf', ...CERTIFICATE_VARIABLES.map((name) => env[name])]),
    ),
    ...given([program, node]).flatMap((path) => installationOf(path, env)),
  ].filter((path) => !secrets.includes(path));

  const mounts = [
    ...['/tmp', HOME].map((path) => mount('--tmpfs', path)),
    mount('--proc', '/proc'),
    mount('--dev', '/dev'),
    ...secrets.map(mask),
    ...views([...shown, ...withRealPaths(given(readable))], secrets, writable),
    ...withRealPaths(writable).map((path) => mount('--bind', path, path)),
  ];

  // A mount covers the earlier ones beneath it, so the deepest come last. The sort keeps the order of equals.
  const depth = ({ path }: Mount): number => path.split(sep).length;
  const sealed = secrets.filter((path) => !writable.includes(path) && lstatSync(path).isDirectory());
  return [
    ...mounts.sort((a, b) => depth(a) - depth(b)).flatMap(({ args }) => args),
    ...sealed.flatMap((path) => ['--remount-ro', path]),
  ];
}

/** Read-only mounts for the paths, less those that a folder above them already shows. */
function views(paths: string[], secrets: string[], writable: string[]): Mount[] {
  const all = [...new Set(paths.map((path) => resolve(path)))];
  const shows = (dir: string, path: string): boolean =>
    dir !== path &&
    isInside(dir, path) &&
    !secrets.some((secret) => secret !== dir && isInside(dir, secret) && isInside(secret, path));

  return all
    .filter((path) => ![...all, ...writable].some((dir) => shows(dir, path)))
    .map((path) =>
      // A link stays one, since Node finds a program's packages from where the link leads.
      lstatSync(path).isSymbolicLink() && !lstatSync(realpathSync(path)).isDirectory()
        ? mount('--symlink', path, realpathSync(path))
        : mount('--ro-bind', path, path),
    );
}

function mask(path: string): Mount {
  return lstatSync(realpathSync(path)).isDirectory()
    ? mount('--tmpfs', path)
    : mount('--ro-bind', path, '/dev/null');
}

function mount(option: string, path: string, source?: string): Mount {
  return { path, args: source === undefined ? [option, path] : [option, source, path] };
}

/** Those that exist, each both as it was named and as it really is. */
function withRealPaths(paths: string[]): string[] {
  const existing = paths.filter((path) => existsSync(path));
  return [...new Set(existing.flatMap((path) => [resolve(path), realpathSync(path)]))];
}

/** The user's own folders are not there. A home that the caller put in a writable folder is kept. */
function environmentInside(env: Environment, { writable }: Confinement): Environment {
  const isThere = (path?: string): boolean =>
    path !== undefined && isAbsolute(path) && writable.some((dir) => isInside(dir, path));
  const kept = Object.entries(env).filter(
    ([name, value]) => !/^(HOME|TMPDIR|XDG_\w+)$/.test(name) || isThere(value),
  );
  return { HOME, ...Object.fromEntries(kept) };
}
