import { execFileSync } from 'node:child_process';
import { installLocked } from '../../scripts/install-locked.mjs';
import { packagePath } from '../../src/base/package.ts';

type Peer = 'langgraph' | 'openclaw';

const QUIETLY = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];

export const modulesOf = (peer: Peer): string => packagePath('bench/peers', peer, 'node_modules');

/** Installs it on first use. Returns the size in MiB. */
export function installPeer(peer: Peer): number {
  const folder = packagePath('bench/peers', peer);
  installLocked(folder);
  return sizeMib(folder);
}

/** Installs the real tarball into an empty folder. Returns the size in MiB. */
export function installRetinue(folder: string): number {
  const tarball = run(packagePath(), 'npm', 'pack', '--pack-destination', folder, ...QUIETLY);
  run(folder, 'npm', 'install', '--prefix', '.', `./${tarball}`, ...QUIETLY);
  return sizeMib(folder);
}

function sizeMib(folder: string): number {
  return Number.parseInt(run(folder, 'du', '-skD', 'node_modules'), 10) / 1024;
}

function run(cwd: string, command: string, ...args: string[]): string {
  return execFileSync(command, args, { cwd, encoding: 'utf8' }).trim();
}
