import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, resolve, sep } from 'node:path';
import { isInside } from '../base/confined-path.ts';
import type { Launch } from './child.ts';
import { findProgram } from './find-program.ts';
import { installationOf } from './installation.ts';
import type { Door } from './network/door.ts';
import { preloadDir } from './network/variables.ts';

/** What a confined program may reach, besides the system's own folders and the program's installation. */
export interface Confinement {
  writable: string[];
  readable: string[];
  /** Out of reach even inside a folder that is otherwise readable. The two lists above win over it. */
  hidden: string[];
  /** Without one, it has no network at all. */
  door?: Door;
}

/** New and empty for each run. What must last goes in a writable folder. */
export const SANDBOX_HOME = '/home/retinue-agent';

const SYSTEM = [
  ...['/usr', '/etc', '/bin', '/sbin', '/lib', '/lib32', '/lib64'],
  ...['/nix/store', '/home/linuxbrew/.linuxbrew', '/etc/resolv.conf'],
];
/** A server that runs as root owns these, and so would its agents. */
const SYSTEM_SECRETS = ['shadow', 'shadow-', 'gshadow', 'gshadow-', 'ssh', 'ssl/private', 'letsencrypt'].map(
  (name) => `/etc/${name}`,
);
const CERTIFICATE_VARIABLES = ['SSL_CERT_FILE', 'SSL_CERT_DIR', 'NODE_EXTRA_CA_CERTS'];

/** An option of bubblewrap's, with the path that it makes last. */
type Mount = [option: string, path: string] | [option: string, source: string, path: string];

/** The arguments that build the sandbox's file system. Everything is at its real path, and links lead there. */
export function mountsOf(launch: Launch, confinement: Confinement): string[] {
  const named = readablePaths(launch, confinement);
  const readable = realPaths(named);
  const writable = realPaths(confinement.writable);
  const hidden = hiddenPaths(confinement.hidden);

  const isShown = (path: string): boolean =>
    [...readable, ...writable].some(
      (dir) =>
        dir !== path &&
        isInside(dir, path) &&
        !hidden.some((secret) => secret !== dir && isInside(dir, secret) && isInside(secret, path)),
    );
  const links = new Set([...named, ...confinement.writable].flatMap(linksAlong));
  const hiddenDirs = hidden.filter((path) => statSync(path).isDirectory());

  const mounts: Mount[] = [
    ['--proc', '/proc'],
    ['--dev', '/dev'],
    ...['/tmp', SANDBOX_HOME, ...hiddenDirs].map((path): Mount => ['--tmpfs', path]),
    ...hidden
      .filter((path) => !hiddenDirs.includes(path))
      .map((path): Mount => ['--ro-bind', '/dev/null', path]),
    ...readable.filter((path) => !isShown(path)).map((path): Mount => ['--ro-bind', path, path]),
    ...[...links]
      .filter((path) => !isShown(path))
      .map((path): Mount => ['--symlink', realpathSync(path), path]),
    ...writable.map((path): Mount => ['--bind', path, path]),
  ];

  // A mount covers the earlier ones beneath it, so the deepest come last. The sort keeps the order of equals.
  const depth = (mount: Mount): number => mount.at(-1)?.split(sep).length ?? 0;
  const sealed = [...hiddenDirs.filter((path) => !writable.includes(path)), '/'];
  return [
    ...mounts.sort((a, b) => depth(a) - depth(b)).flat(),
    ...sealed.flatMap((path) => ['--remount-ro', path]),
  ];
}

export function hiddenPaths(named: string[]): string[] {
  return realPaths([...named, ...(process.getuid?.() === 0 ? SYSTEM_SECRETS : [])]);
}

export function readablePaths({ command, cwd, env }: Launch, confinement: Confinement): string[] {
  const hidden = realPaths(confinement.hidden);
  const writable = realPaths(confinement.writable);
  const isSecret = (path: string): boolean => hidden.some((dir) => isInside(dir, path));

  // An agent can turn any part of its folder into a link, and so can the agents whose folders lie beside it.
  const isAgentsLink = (link: string): boolean =>
    writable.some((dir) => isInside(dir, link) || (isSecret(dirname(dir)) && isInside(dirname(dir), link)));
  const trusted = (paths: (string | undefined)[]): string[] =>
    paths
      .filter((path) => path !== undefined)
      .filter((path) => isAbsolute(path) && existsSync(path) && !linksAlong(path).some(isAgentsLink));

  const tooWide = realPaths(['/', '/tmp', env.HOME ?? '/']);
  const tools = trusted(env.PATH?.split(delimiter) ?? []).filter(
    (dir) => !isSecret(realpathSync(dir)) && !tooWide.includes(realpathSync(dir)),
  );
  // The first line of a script that the agent wrote could name any file as its interpreter.
  const programs = trusted([
    findProgram(command, env, cwd),
    findProgram('node', env),
    process.execPath,
  ]).filter((path) => !writable.some((dir) => isInside(dir, realpathSync(path))));

  return trusted([
    ...SYSTEM,
    ...CERTIFICATE_VARIABLES.map((name) => env[name]),
    ...tools,
    ...programs.flatMap((program) => installationOf(program, env, hidden)),
    preloadDir(),
    ...confinement.readable,
  ]);
}

/** Each link that is passed on the way to a path, at its own real place. */
export function linksAlong(path: string): string[] {
  if (!existsSync(path)) return [];

  const links: string[] = [];
  let reached: string = sep;
  for (const segment of resolve(path).split(sep)) {
    const step = join(reached, segment);
    const isLink = lstatSync(step).isSymbolicLink();
    if (isLink) links.push(step, ...linksAlong(resolve(reached, readlinkSync(step))));
    reached = isLink ? realpathSync(step) : step;
  }
  return links;
}

export function realPaths(paths: string[]): string[] {
  return [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path)))];
}
